#include "schema/logic/gpu_models.h"

#include <algorithm>

namespace ferry {

std::string_view gpuModelCalled(const HostClass& host, std::string_view name) {
  const auto alias = std::ranges::find(*host.gpuAliases, name, &GpuAlias::name);
  return alias == host.gpuAliases->end() ? name : alias->model;
}

bool gpuSuits(const GpuRequest& wanted, std::string_view model, std::uint64_t memoryBytes) {
  return (wanted.model.empty() || wanted.model == model) && memoryBytes >= wanted.memoryBytes;
}

GpuGroup suitableGpus(const HostClass& host, const GpuRequest& wanted, bool chosen) {
  if (wanted.model.empty() && wanted.memoryBytes == 0) return {"", host.gpus, host.freeGpus};
  const GpuRequest here{.model = std::string(gpuModelCalled(host, wanted.model)),
                        .memoryBytes = wanted.memoryBytes};
  if (host.mixedGpus.empty()) {
    const bool suits = gpuSuits(here, host.gpuModel, host.gpuMemoryBytes);
    return suits ? GpuGroup{"", host.gpus, host.freeGpus} : GpuGroup{};
  }
  GpuGroup sum;
  for (const GpuGroup& group : host.mixedGpus) {
    if (gpuSuits(here, group.model, group.memoryBytes)) {
      sum.gpus += group.gpus;
      sum.freeGpus += group.freeGpus;
    } else if (here.model.empty() && !chosen) {
      return {};
    }
  }
  // A job that names no model lowers only the host's total.
  sum.freeGpus = std::min(sum.freeGpus, host.freeGpus);
  return sum;
}

void takeGpus(HostClass& host, std::string_view model, std::uint64_t count) {
  const auto lower = [&](std::uint32_t& free) {
    free -= static_cast<std::uint32_t>(std::min<std::uint64_t>(free, count));
  };
  lower(host.freeGpus);
  const auto group =
      std::ranges::find(host.mixedGpus, gpuModelCalled(host, model), &GpuGroup::model);
  if (!model.empty() && group != host.mixedGpus.end()) lower(group->freeGpus);
}

}  // namespace ferry
