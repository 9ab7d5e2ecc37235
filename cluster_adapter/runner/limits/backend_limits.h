// The limits that Slurm or LSF keeps on a job, as far as the runner can see them.
#pragma once

#include <cstdint>
#include <string>

#include "cluster_adapter/runner/job/variables.h"
#include "schema/orders.h"

namespace ferry {

// From now. Zero if the runner's environment tells of none.
Seconds backendRunLimit(const Variables& inherited);

// Made before the job's command starts.
class BackendMemory {
 public:
  explicit BackendMemory(AdapterKind adapter);

  // Whether the job, which has ended so, was killed by the kernel for its memory.
  [[nodiscard]] bool explains(const RunResult& result) const;

 private:
  [[nodiscard]] std::uint64_t kernelsKills() const;

  std::string eventsFile_;  // Of the control group that the back end has put the runner in.
  std::uint64_t killsBefore_;
};

}  // namespace ferry
