// Slurm's partitions and nodes, as `scontrol --oneliner show` prints them.
#pragma once

#include <map>

#include "schema/orders.h"

namespace ferry::slurm {

// CPUs by partition.
using Load = std::map<std::string, std::uint64_t, std::less<>>;

// What a running job holds, over all of its nodes.
struct Grant {
  std::string nodes;  // A host list.
  std::uint32_t cpus = 0;
  std::uint64_t memoryBytes = 0;
  std::uint32_t gpus = 0;  // 0 also where Slurm keeps no account of GPUs.
};

struct PartitionTimes {
  Seconds longest{};  // MaxTime. 0: none.
  bool hasShorterDefault = false;
};

// sinfo is not used, since it shows neither the CPUs nor the memory that a node keeps for itself,
// and its time grows with the square of the number of its rows.
class NodeTable {
 public:
  void readPartitions(std::string_view text);
  // The partitions must have been read before.
  void readNodes(std::string_view text);
  // Frees what a job held when the nodes were read.
  void release(const Grant& grant);

  [[nodiscard]] BackendCapacity capacity(const Load& othersWaiting) const;
  [[nodiscard]] bool empty() const { return nodes_.empty(); }
  // Whether a node is in a partition that was not there when the partitions were read.
  [[nodiscard]] bool lacksPartition() const { return lacksPartition_; }
  // The empty name stands for the default partition.
  [[nodiscard]] PartitionTimes timesOf(std::string_view partition) const;
  [[nodiscard]] std::uint32_t cpusPerCore(std::string_view node) const;

 private:
  struct Node {
    HostClass host;
    std::uint32_t cpusPerCore = 1;
    bool keptForOthers = false;  // Slurm lets only one user or job have what is idle on it.
    std::string partitions;      // With commas between them.
    HostLoad load;
  };
  struct Partition {
    PartitionTimes times;
    bool up = false;
    bool inactive = false;
    bool givesWholeNodes = false;
    std::uint32_t mostCpus = 0;  // On each node. 0: no limit.
  };

  static Node nodeOf(std::string_view line);
  static HostClass seenFrom(const Partition& partition, HostClass host);

  std::map<std::string, Partition, std::less<>> partitions_;
  std::string defaultPartition_;
  std::map<std::string, Node, std::less<>> nodes_;
  bool lacksPartition_ = false;
  bool tooManyPartitions_ = false;
  std::string boundPassed_;  // If it is not empty, there are no nodes.
};

}  // namespace ferry::slurm
