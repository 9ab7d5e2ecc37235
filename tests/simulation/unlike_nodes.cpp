#include "tests/simulation/unlike_nodes.h"

#include <algorithm>

#include "gateway/policy/hosts/fit.h"
#include "schema/bounds.h"
#include "tests/simulation/random_config.h"

namespace ferry::sim {

UnlikeNodes::UnlikeNodes(Timeline& timeline) : nodes_(timeline.between(150, 190)) {
  const std::uint32_t largest = timeline.between(0, 149);
  for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
    const std::uint32_t number = timeline.between(100, 999);
    const std::uint64_t mebibytes = timeline.between(256, 4000);
    const std::uint32_t slots = timeline.between(1, 3);
    nodes_[i] = {.hosts = 1,
                 .slots = i == largest ? 2 * kMostTasks : slots,
                 .memoryBytes = i == largest ? kHostMemory : mebibytes * bounds::kMiB,
                 .names = fmt::format("r{}n{}x", number, i)};
  }
  crowd(timeline);
}

void UnlikeNodes::crowd(Timeline& timeline) {
  const std::uint32_t withRoom = timeline.percent(70) ? 2 : 80;
  for (HostClass& node : nodes_) {
    node.freeSlots = timeline.percent(withRoom) ? timeline.between(1, node.slots) : 0;
    node.freeMemoryBytes =
        node.freeSlots == node.slots ? node.memoryBytes : timeline.number() % node.memoryBytes;
  }
}

void UnlikeNodes::vacate() {
  for (HostClass& node : nodes_) {
    node.freeSlots = node.slots;
    node.freeMemoryBytes = node.memoryBytes;
  }
}

std::vector<HostClass> UnlikeNodes::beside(std::span<const Task> running) const {
  std::vector<HostClass> nodes = nodes_;
  for (const Task& task : running) {
    HostClass& node = nodes[task.node];
    node.freeSlots -= std::min(node.freeSlots, 1U);
    node.freeMemoryBytes -= std::min(node.freeMemoryBytes, task.memoryBytes);
  }
  return nodes;
}

std::optional<std::vector<UnlikeNodes::Task>> UnlikeNodes::allocate(
    const JobManifest& job, std::span<const Task> running) const {
  const JobClass& jobClass = *job.spec.jobClass;
  const std::uint64_t each = usageOn(jobClass, "mem", jobClass.tasks) / job.tasks;
  std::vector<HostClass> nodes = beside(running);
  std::vector<Task> tasks;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (HostClass& node = nodes[i]; node.freeSlots > 0 && node.freeMemoryBytes >= each;) {
      --node.freeSlots;
      node.freeMemoryBytes -= each;
      tasks.push_back({i, each});
      if (tasks.size() == job.tasks) return tasks;
    }
  }
  return std::nullopt;
}

}  // namespace ferry::sim
