// The queues as partitions, each with the nodes to which it can send a job.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema/status.h"

namespace ferry {

// In the order in which `sinfo` lists them.
enum class NodeState : std::uint8_t {
  Asleep,
  Booting,
  Unknown,
  Down,
  Drained,
  Mixed,
  Allocated,
  Idle
};

struct NodeStateNames {
  std::string_view brief;   // `mix`.
  std::string_view full;    // `mixed`.
  std::string_view record;  // `MIXED`, for `scontrol`.
};
NodeStateNames namesOf(NodeState state);

struct SlurmNode {
  std::string name;
  const ClusterHosts* cluster = nullptr;
  const HostClass* host = nullptr;

  [[nodiscard]] NodeState state() const;
  // Whether it can run jobs, and so has CPUs that are either allocated or idle.
  [[nodiscard]] bool isUsable() const;
  [[nodiscard]] std::uint64_t allocatedCpus() const;
  [[nodiscard]] std::uint64_t allocatedMebibytes() const;
  [[nodiscard]] std::string features() const;
  [[nodiscard]] std::string gres() const;  // `gpu:a100:2`. Empty if it has none.
  [[nodiscard]] std::string usedGres() const;
  [[nodiscard]] std::string reason() const;  // Why it cannot be used. Empty if it can.
};

struct SlurmPartition {
  const QueueStatus* queue = nullptr;
  std::vector<const SlurmNode*> nodes;

  [[nodiscard]] std::string_view state() const;     // `UP`, `DOWN`, `DRAIN` or `INACTIVE`.
  [[nodiscard]] std::string allowedGroups() const;  // The USERS of the queue, or `all`.
};

class SlurmSite {
 public:
  // The queues must have their host lists. If `clusters` is not empty, other clusters' nodes are
  // left out.
  SlurmSite(QueueList queues, HostList hosts, const std::vector<Flow>& flows,
            const std::vector<std::string>& clusters);
  SlurmSite(const SlurmSite&) = delete;
  SlurmSite& operator=(const SlurmSite&) = delete;

  [[nodiscard]] const std::vector<SlurmNode>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<SlurmPartition>& partitions() const { return partitions_; }

 private:
  QueueList queues_;
  HostList hosts_;
  std::vector<SlurmNode> nodes_;  // By name.
  std::vector<SlurmPartition> partitions_;
};

// The names in Slurm's compact form.
std::string nodeListOf(const std::vector<const SlurmNode*>& nodes);

}  // namespace ferry
