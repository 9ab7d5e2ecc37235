// The scripted Slurm's nodes, and what other people's jobs take of them.
#pragma once

#include <string>
#include <vector>

#include "tests/bench/scripted_slurm/dice.h"
#include "tests/bench/scripted_slurm/hardware.h"

namespace ferry::bench {

struct Allocated {
  std::size_t cpus = 0;
  std::size_t mebibytes = 0;
  std::size_t gpus = 0;
};

enum class NodeHealth : std::uint8_t { Up, Drained, Down };

struct SlurmNode {
  std::string name;
  const NodeKind* kind = nullptr;
  std::size_t mebibytes = 0;
  std::string features;
  std::vector<const PartitionKind*> partitions;
  NodeHealth health = NodeHealth::Up;
  Allocated toOthers;
  Allocated toSubmitted;

  [[nodiscard]] Allocated allocated() const;
  // As sinfo's StateComplete.
  [[nodiscard]] std::string state() const;
  [[nodiscard]] std::string gres() const;
  [[nodiscard]] std::string gresUsed() const;
};

class SlurmNodes {
 public:
  SlurmNodes(std::size_t count, std::uint64_t seed);

  // Gives a fiftieth of the nodes another load, and now and then another health.
  void churn();

  // They are in the order of their names.
  [[nodiscard]] std::vector<SlurmNode>& all() { return nodes_; }
  [[nodiscard]] const std::vector<SlurmNode>& all() const { return nodes_; }

 private:
  void load(SlurmNode& node);

  Dice dice_;
  std::vector<SlurmNode> nodes_;
};

}  // namespace ferry::bench
