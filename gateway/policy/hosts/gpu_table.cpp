#include "gateway/policy/hosts/gpu_table.h"

#include <algorithm>

#include "gateway/policy/hosts/fit.h"
#include "schema/logic/gpu_models.h"

namespace ferry {

void GpuTable::count(const GpuUse& use, Sign sign) {
  for (const std::uint32_t index : use.indexes) {
    Holders& holders = held_[index];
    adjust(holders.jobs, sign, 1);
    adjust(holders.suspended, sign, use.suspended ? 1 : 0);
    adjust(holders.reservedBytes, sign, use.reservedBytes);
    if (holders.jobs == 0) held_.erase(index);
  }
}

std::vector<std::uint32_t> GpuTable::choose(const JobClass& jobClass) const {
  const std::uint64_t needed = gpusOn(jobClass, jobClass.tasks);
  std::vector<std::uint32_t> indexes;
  for (const GpuDevice& device : devices_) {
    if (indexes.size() < needed && !held_.contains(device.index) &&
        gpuSuits(jobClass.requirement.gpu, device.model, device.memoryBytes))
      indexes.push_back(device.index);
  }
  return indexes;
}

void GpuTable::describe(HostClass& host) const {
  host.gpus = host.freeGpus = 0;
  std::vector<GpuGroup> groups;
  for (const GpuDevice& device : devices_) {
    auto group = std::ranges::find_if(groups, [&](const GpuGroup& one) {
      return one.model == device.model && one.memoryBytes == device.memoryBytes;
    });
    if (group == groups.end())
      group = groups.insert(group, {.model = device.model, .memoryBytes = device.memoryBytes});
    const std::uint32_t free = held_.contains(device.index) ? 0 : 1;
    ++group->gpus;
    ++host.gpus;
    group->freeGpus += free;
    host.freeGpus += free;
  }
  const bool isUniform = groups.size() == 1;
  host.gpuModel = isUniform ? groups.front().model : "";
  host.gpuMemoryBytes = isUniform ? groups.front().memoryBytes : 0;
  host.mixedGpus = isUniform ? std::vector<GpuGroup>() : groups;
}

std::vector<GpuStatus> GpuTable::statuses() const {
  std::vector<GpuStatus> all;
  for (const GpuDevice& device : devices_) {
    const auto held = held_.find(device.index);
    const Holders holders = held == held_.end() ? Holders() : held->second;
    all.push_back({device, static_cast<std::uint32_t>(holders.jobs - holders.suspended),
                   static_cast<std::uint32_t>(holders.suspended), holders.reservedBytes});
  }
  return all;
}

}  // namespace ferry
