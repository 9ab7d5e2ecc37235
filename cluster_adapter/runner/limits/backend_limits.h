// The limits that a scheduler keeps on a job, as far as the runner can see them.
#pragma once

#include <cstdint>
#include <string>

#include "cluster_adapter/runner/backend_node.h"

namespace ferry {

// How long the back end lets the job run from now. Zero if the runner's environment does not say.
Seconds backendRunLimit(const BackendNode& node);

// Notices the kernel's kills for the scheduler's memory limit. Make it before the command starts.
class BackendMemory {
 public:
  explicit BackendMemory(const JobManifest& manifest);

  // Whether the kernel killed the job that has this result for its use of memory.
  [[nodiscard]] bool explains(const RunResult& result) const;

 private:
  [[nodiscard]] std::uint64_t kernelsKills() const;

  std::string eventsFile_;  // Of the control group that the back end has put the runner in.
  std::uint64_t killsBefore_;
};

}  // namespace ferry
