// Measures the load of the gateway's own machine, for `lsload`.
#pragma once

#include <cstdint>

#include "schema/host_load.h"

namespace ferry::local {

class LoadMeter {
 public:
  // Rates are over the time since the last call, and at the first since the machine started.
  HostLoad measure();

 private:
  // The kernel's counts since the machine started.
  struct Counters {
    std::uint64_t milliseconds = 0;
    std::uint64_t busyTicks = 0;
    std::uint64_t allTicks = 0;
    std::uint64_t swappedPages = 0;
    std::uint64_t diskBytes = 0;
  };

  static Counters readCounters();

  Counters last_;
};

}  // namespace ferry::local
