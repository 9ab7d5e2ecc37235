// Does the stored chores as they fall due.
#pragma once

#include "cluster_adapter/site.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

class Janitor {
 public:
  Janitor(EventLoop& loop, const Log& log, ClockedCore& core, const Store& store, Site& site,
          std::string cluster)
      : log_(log),
        core_(core),
        store_(store),
        site_(site),
        cluster_(std::move(cluster)),
        timer_(loop) {}

  // Call after every turn, with the changes that it stored.
  void committed(std::span<const Change> changes);

 private:
  void doRound();
  void remove(const Chore& chore);

  const Log& log_;
  ClockedCore& core_;
  const Store& store_;
  Site& site_;
  std::string cluster_;
  std::optional<WallTime> firstDue_ = WallTime{};  // No stored chore is due before.
  std::size_t unfinished_ = 0;
  bool behind_ = true;
  Timer timer_;
};

}  // namespace ferry
