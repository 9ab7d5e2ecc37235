// Tells the core whether the store's file system has MIN_FREE_MB free.
#pragma once

#include "gateway/daemon/clocked_core.h"
#include "platform/event_loop.h"

namespace ferry {

class DiskFloor {
 public:
  DiskFloor(EventLoop& loop, ClockedCore& core, const Config& config)
      : core_(core), stateDir_(config.stateDir), bytes_(config.minFreeBytes), timer_(loop) {}

  void reconfigure(const Config& config) { bytes_ = config.minFreeBytes; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Call before the core sees a submission. Those earlier in the turn count as written.
  void expect(const Submit& submit);
  void expect(const SubmitMany& batch);
  // Call before the core ends a turn.
  void endTurn();

 private:
  bool check();

  ClockedCore& core_;
  std::string stateDir_;
  std::uint64_t bytes_;
  std::uint64_t promised_ = 0;
  Timer timer_;
};

}  // namespace ferry
