#include "tests/bench/scripted_slurm/nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "cluster_adapter/text.h"

namespace ferry::bench {

Allocated SlurmNode::allocated() const {
  return {std::min(toOthers.cpus + toSubmitted.cpus, kind->cpus),
          std::min(toOthers.mebibytes + toSubmitted.mebibytes, mebibytes),
          std::min(toOthers.gpus + toSubmitted.gpus, kind->gpus)};
}

std::string SlurmNode::state() const {
  if (health == NodeHealth::Down) return "down+not_responding";
  const std::size_t busy = allocated().cpus;
  std::string words = busy == kind->cpus ? "allocated" : "mixed";
  if (busy == 0) words = "idle";
  return health == NodeHealth::Drained ? words + "+drain" : words;
}

std::string SlurmNode::gres() const {
  return kind->gpus == 0 ? "(null)" : fmt::format("gpu:{}:{}(S:0-1)", kind->name, kind->gpus);
}

std::string SlurmNode::gresUsed() const {
  if (kind->gpus == 0) return "gpu:0";
  const std::size_t used = allocated().gpus;
  return fmt::format("gpu:{}:{}(IDX:{})", kind->name, used,
                     used == 0 ? "N/A" : fmt::format("0-{}", used - 1));
}

SlurmNodes::SlurmNodes(std::size_t count, std::uint64_t seed) : dice_(seed), nodes_(count) {
  constexpr std::size_t kPerRack = 37;
  for (std::size_t i = 0; i < count; ++i) {
    SlurmNode& node = nodes_[i];
    const bool isEverywhere = i < kLeastOfEachKind * kNodeKinds.size();
    node.kind = isEverywhere ? &kNodeKinds.at(i % kNodeKinds.size()) : &dice_.weighted(kNodeKinds);
    // The serial number keeps a list of these names from being written as ranges.
    node.name = fmt::format("{}-r{}u{}-{:04x}", node.kind->name, 1 + i / kPerRack, 1 + i % kPerRack,
                            dice_.between(0, 0xffff));
    node.mebibytes = 1024 * node.kind->gibibytes - 1500 * dice_.between(1, 3);
    node.features = fmt::format("{},row{}", node.kind->features, 1 + i / kPerRack / 24);
    for (const PartitionKind& partition : kPartitionKinds) {
      if (mentions(partition.nodeKinds, {node.kind->name}) &&
          (isEverywhere || dice_.chance(partition.percentOfThose)))
        node.partitions.push_back(&partition);
    }
    load(node);
  }
  std::ranges::sort(nodes_, {}, &SlurmNode::name);
}

void SlurmNodes::churn() {
  for (std::size_t i = 0; i <= nodes_.size() / 50; ++i)
    load(nodes_[dice_.between(0, nodes_.size() - 1)]);
}

// At most a quarter of a node's CPUs are free, a third of its memory, and one of its GPUs.
void SlurmNodes::load(SlurmNode& node) {
  const NodeKind& kind = *node.kind;
  node.health = NodeHealth::Up;
  if (dice_.chance(2)) node.health = dice_.chance(70) ? NodeHealth::Drained : NodeHealth::Down;
  node.toOthers = {.cpus = kind.cpus - (dice_.chance(30) ? 0 : dice_.between(1, kind.cpus / 4)),
                   .mebibytes = node.mebibytes - dice_.between(0, node.mebibytes / 3),
                   .gpus = kind.gpus > 0 && dice_.chance(10) ? kind.gpus - 1 : kind.gpus};
  if (node.health == NodeHealth::Down) node.toOthers = {};
}

}  // namespace ferry::bench
