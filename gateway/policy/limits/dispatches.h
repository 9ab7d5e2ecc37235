// Ferry has no scheduling cycles, so JOBS_PER_SCHED_CYCLE counts each job that was dispatched
// within the last JOB_SCHEDULING_INTERVAL. Nothing here is stored.
#pragma once

#include <algorithm>
#include <deque>

#include <utility>
#include "gateway/policy/limits/limits.h"

namespace ferry {

class Dispatches {
 public:
  Dispatches(const Rules& rules, LimitTable& limits) : rules_(rules), limits_(limits) {}

  void note(std::shared_ptr<const JobClass> jobClass, SteadyTime now) {
    if (std::ranges::count(rules_.config->limits, Resource::Dispatches, &LimitConfig::resource) ==
        0)
      return;
    limits_.count({Stage::Dispatched, jobClass.get()}, Sign::Add);
    recent_.emplace_back(now, std::move(jobClass));
  }

  // Stops counting the dispatches that are older than one interval. Returns whether there were any.
  bool expire(SteadyTime now) {
    const std::size_t before = recent_.size();
    for (; !recent_.empty() && deadline() <= now; recent_.pop_front()) {
      const std::shared_ptr<const JobClass>& jobClass = recent_.front().second;
      if (isBlocked(jobClass)) freed_.push_back(jobClass);
      limits_.count({Stage::Dispatched, jobClass.get()}, Sign::Remove);
    }
    return recent_.size() < before;
  }

  // Call this after scheduling. It returns whether expire() freed room under a limit that was full,
  // and the jobs that waited here have not used all of that room again.
  bool takeReopened() {
    return !std::ranges::all_of(std::exchange(freed_, {}),
                                [&](const auto& jobClass) { return isBlocked(jobClass); });
  }

  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    if (recent_.empty()) return std::nullopt;
    return recent_.front().first + rules_.config->policy.cycle;
  }

  // Counts the recent dispatches again, after the limit table has been cleared.
  void recountLimits() {
    for (const auto& [time, jobClass] : recent_)
      limits_.count({Stage::Dispatched, jobClass.get()}, Sign::Add);
  }

 private:
  [[nodiscard]] bool isBlocked(const std::shared_ptr<const JobClass>& jobClass) const {
    return limits_.check({Stage::Dispatched, jobClass.get()}).has_value();
  }

  const Rules& rules_;
  LimitTable& limits_;
  std::vector<std::shared_ptr<const JobClass>> freed_;
  std::deque<std::pair<SteadyTime, std::shared_ptr<const JobClass>>> recent_;
};

}  // namespace ferry
