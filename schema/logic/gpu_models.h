// The GPUs that a host has of the model that a job asks for.
#pragma once

#include <algorithm>

#include "schema/resources.h"

namespace ferry {

// An empty model stands for any. The counts are 0 if the host has no such model.
inline GpuGroup gpusOfModel(const HostClass& host, std::string_view model) {
  if (model.empty() || model == host.gpuModel) return {"", host.gpus, host.freeGpus};
  const auto group = std::ranges::find(host.mixedGpus, model, &GpuGroup::model);
  if (group == host.mixedGpus.end()) return {};
  // A job that names no model lowers only the host's total.
  return {"", group->gpus, std::min(group->freeGpus, host.freeGpus)};
}

inline void takeGpus(HostClass& host, std::string_view model, std::uint64_t count) {
  const auto lower = [&](std::uint32_t& free) {
    free -= static_cast<std::uint32_t>(std::min<std::uint64_t>(free, count));
  };
  lower(host.freeGpus);
  const auto group = std::ranges::find(host.mixedGpus, model, &GpuGroup::model);
  if (!model.empty() && group != host.mixedGpus.end()) lower(group->freeGpus);
}

}  // namespace ferry
