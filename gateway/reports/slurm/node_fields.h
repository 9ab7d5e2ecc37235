// The fields of `sinfo`, and the rows into which they divide the nodes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gateway/reports/slurm/slurm_listing.h"
#include "gateway/reports/slurm/slurm_site.h"

namespace ferry {

// Nodes that the chosen fields do not tell apart.
struct NodeGroup {
  const SlurmPartition* partition = nullptr;  // The first of theirs.
  std::vector<const SlurmNode*> nodes;        // Empty in the row of a partition that has none.
};

std::span<const SlurmField<NodeGroup>> nodeFields();

enum class NodeGrouping : std::uint8_t {
  Loose,  // Nodes of several sizes share a row, which shows the least with a `+`.
  Exact,
  EachNode,
};

// Each partition must have only the nodes that are to be shown.
std::vector<NodeGroup> groupNodes(std::span<const SlurmPartition> partitions,
                                  const std::vector<const SlurmField<NodeGroup>*>& fields,
                                  NodeGrouping grouping);

}  // namespace ferry
