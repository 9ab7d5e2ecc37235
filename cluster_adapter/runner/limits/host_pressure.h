// Implements LSB_MEMLIMIT_ENF_CONTROL: decides whether a host's memory is full, and which of the
// jobs that are past their limits is killed.
#pragma once

#include "cluster_adapter/runner/limits/figures.h"
#include "platform/fd.h"
#include "schema/orders.h"

namespace ferry {

// `memory` is /proc/meminfo.
bool isHostFull(const MemoryControl& control, const Figures& memory);

// Ranks a job among those on its host that are past their limits. Their runners belong to different
// users and have no daemon in common, so each binds an abstract socket whose name holds its excess.
// All can read those names, and a name disappears when its runner exits.
class ExcessNotice {
 public:
  // Zero: the job is within its limit.
  void setExcess(std::uint64_t bytes);

  // Whether this job has the largest excess on the host. Ties are broken by pid.
  [[nodiscard]] bool isWorst() const;

 private:
  std::string name_;
  Fd socket_;
};

}  // namespace ferry
