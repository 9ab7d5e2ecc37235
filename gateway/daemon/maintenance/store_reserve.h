// Disk space that the gateway holds, in a file, until its store needs it.
#pragma once

#include <cstdint>
#include <string>

#include "platform/fd.h"

namespace ferry {

// It is a sixteenth of MIN_FREE_MB, and at most 16 MiB. A file system that cannot allocate ahead
// has none. Nothing here fails.
class StoreReserve {
 public:
  // Make this before the store is opened: it gives up what an earlier gateway held, since opening
  // writes files.
  explicit StoreReserve(std::string stateDir);

  // Takes what is missing, but no more than three quarters of what is free.
  void refill(std::uint64_t minFreeBytes);
  // False if nothing is left.
  bool releaseSome();

 private:
  std::string stateDir_;
  Fd file_;
  std::uint64_t bytes_ = 0;
};

}  // namespace ferry
