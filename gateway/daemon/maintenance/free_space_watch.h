// Tells the core whether the store's file system has MIN_FREE_MB free. When the disk is full, it
// releases reserved space so that the store can still commit.
#pragma once

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/maintenance/store_reserve.h"
#include "platform/event_loop.h"
#include "storage/store.h"

namespace ferry {

class FreeSpaceWatch {
 public:
  FreeSpaceWatch(EventLoop& loop, ClockedCore& core, const Store& store, StoreReserve& reserve,
                 const Config& config);

  void reconfigure(const Config& config) { bytes_ = config.minFreeBytes; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

  // Call before the core sees a submission. The submissions earlier in the same turn count as
  // already written.
  void expect(const Submit& submit);
  void expect(const SubmitMany& batch);
  // Call before the core ends a turn.
  void endTurn();

 private:
  bool check();
  void reserveLog();

  ClockedCore& core_;
  const Store& store_;
  StoreReserve& reserve_;
  std::string stateDir_;
  std::uint64_t bytes_;
  std::uint64_t promised_ = 0;
  Timer timer_;
};

}  // namespace ferry
