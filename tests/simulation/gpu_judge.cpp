#include "tests/simulation/gpu_judge.h"

#include <algorithm>

#include "gateway/core/state/life_cycle.h"
#include "schema/bounds.h"

namespace ferry::sim {

std::vector<GpuDevice> simulatedGpus() {
  return {{0, "small", 1024 * bounds::kMiB},
          {1, "large", 8192 * bounds::kMiB},
          {2, "large", 8192 * bounds::kMiB}};
}

std::string_view faultInGpus(const Disk& disk, const Attempt& attempt) {
  const GpuRequest& wanted = attempt.spec.jobClass->requirement.gpu;
  if (!attempt.confinedToGpus) return "may see every GPU";
  if (attempt.gpus.size() != wanted.count) return "was given the wrong number of GPUs";
  for (const std::uint32_t index : attempt.gpus) {
    const GpuDevice device = simulatedGpus().at(index);
    if ((!wanted.model.empty() && wanted.model != device.model) ||
        wanted.memoryBytes > device.memoryBytes)
      return "was given a GPU that does not suit it";
    for (const auto& [key, other] : disk.attempts) {
      if (key != attempt.key && ferry::holdsSlots(other.execution.phase) &&
          std::ranges::count(other.gpus, index) > 0)
        return "was given another job's GPU";
    }
  }
  return "";
}

}  // namespace ferry::sim
