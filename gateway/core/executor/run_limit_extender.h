// EXTENDABLE_RUNLIMIT: shortly before a job's run limit is up, grants it more time unless a planned
// job needs its room.
#pragma once

#include <set>

#include "gateway/core/executor/attempt_driver.h"

namespace ferry {

class RunLimitExtender {
 public:
  RunLimitExtender(const Context& context, Turn& turn, const SchedulingTables& tables,
                   AttemptTable& attempts, AttemptLifecycle& lifecycle, AttemptDriver& driver)
      : context_(context),
        turn_(turn),
        tables_(tables),
        attempts_(attempts),
        lifecycle_(lifecycle),
        driver_(driver) {}

  // Has the attempt's limit decided on in time, and no sooner than after `atLeast`.
  void watch(const AttemptEntry& entry, Millis atLeast = {});
  // Decides on the limits that are nearly up. It comes after scheduling, so that the plans are
  // fresh.
  void decideDue();
  // The answer to an Extend order. Time counts as granted only once the runner and the back end
  // have it.
  void extended(AttemptEntry& entry, const std::string& problem);
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  // Absent if there is nothing to decide.
  [[nodiscard]] std::optional<Millis> timeToDecide(const AttemptEntry& entry) const;
  void decide(AttemptEntry& entry);
  [[nodiscard]] bool isInTheWay(const AttemptEntry& entry, const QueueConfig& queue,
                                Seconds more) const;

  const Context& context_;
  Turn& turn_;
  const SchedulingTables& tables_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AttemptDriver& driver_;
  std::set<std::pair<SteadyTime, AttemptKey>> due_;  // Some may be out of date, so each is checked.
};

}  // namespace ferry
