// Runs the clean-up tasks in the store, such as removing an attempt's folder, as they fall due.
#pragma once

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

class CleanupRunner {
 public:
  CleanupRunner(EventLoop& loop, const Log& log, ClockedCore& core, const Store& store,
                ClusterDriver& driver, std::string cluster)
      : log_(log),
        core_(core),
        store_(store),
        driver_(driver),
        cluster_(std::move(cluster)),
        timer_(loop) {}

  // Call after every turn, with the changes that it stored.
  void committed(std::span<const Change> changes);

 private:
  void doRound();
  void remove(const CleanupTask& cleanup);

  const Log& log_;
  ClockedCore& core_;
  const Store& store_;
  ClusterDriver& driver_;
  std::string cluster_;
  std::optional<WallTime> firstDue_ = WallTime{};  // No stored task is due before this.
  std::size_t unfinished_ = 0;
  bool behind_ = true;
  Timer timer_;
};

}  // namespace ferry
