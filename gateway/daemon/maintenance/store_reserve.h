// Reserves disk space in a file, so that the space can be given to the store when the disk is full.
#pragma once

#include <cstdint>
#include <string>

#include "platform/fd.h"

namespace ferry {

// The reserve is a sixteenth of MIN_FREE_MB, and at most 16 MiB. On a file system that cannot
// preallocate, it stays empty. No method throws.
class StoreReserve {
 public:
  // Construct this before the store is opened. It releases the space that the previous run held,
  // which opening the store may need.
  explicit StoreReserve(std::string stateDir);

  // Grows the reserve towards its full size, but takes at most three quarters of the free space.
  void refill(std::uint64_t minFreeBytes);
  // Releases up to 1 MiB. Returns false if nothing was left to release.
  bool releaseSome();

 private:
  std::string stateDir_;
  Fd file_;
  std::uint64_t bytes_ = 0;
};

}  // namespace ferry
