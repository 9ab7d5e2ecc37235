// LSB_MEMLIMIT_ENF_CONTROL: whether a host is full, and which job past its limit gives way.
#pragma once

#include "cluster_adapter/runner/limits/figures.h"
#include "platform/fd.h"
#include "schema/orders.h"

namespace ferry {

// `memory` is /proc/meminfo.
bool isHostFull(const MemoryControl& control, const Figures& memory);

// A job's place among those on its host that are past their limits. Their runners belong to
// different users and have no daemon in common, so each holds an abstract socket whose name tells
// its excess. All can read those names, and a name goes when its runner does.
class ExcessNotice {
 public:
  // Zero: the job is within its limit.
  void setExcess(std::uint64_t bytes);

  // Of those that have an excess, one is the worst.
  [[nodiscard]] bool isWorst() const;

 private:
  std::string name_;
  Fd socket_;
};

}  // namespace ferry
