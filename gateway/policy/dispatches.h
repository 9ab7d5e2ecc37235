// Ferry has no scheduling cycles, so JOBS_PER_SCHED_CYCLE counts each job that was dispatched
// within the last JOB_SCHEDULING_INTERVAL. Nothing here is stored.
#pragma once

#include <algorithm>
#include <deque>

#include "gateway/policy/limits.h"

namespace ferry {

class Dispatches {
 public:
  Dispatches(const Rules& rules, LimitTable& limits) : rules_(rules), limits_(limits) {}

  void note(std::shared_ptr<const Terms> terms, SteadyTime now) {
    if (std::ranges::count(rules_.config->limits, Resource::Dispatches, &LimitConfig::resource) ==
        0)
      return;
    limits_.count({Stage::Dispatched, terms.get()}, Sign::Add);
    recent_.emplace_back(now, std::move(terms));
  }

  // Returns whether any has stopped counting.
  bool expire(SteadyTime now) {
    const std::size_t before = recent_.size();
    for (; !recent_.empty() && deadline() <= now; recent_.pop_front())
      limits_.count({Stage::Dispatched, recent_.front().second.get()}, Sign::Remove);
    return recent_.size() < before;
  }

  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    if (recent_.empty()) return std::nullopt;
    return recent_.front().first + rules_.config->policy.cycle;
  }

  // Adds them to the limits, which have been cleared.
  void recountLimits() {
    for (const auto& [time, terms] : recent_)
      limits_.count({Stage::Dispatched, terms.get()}, Sign::Add);
  }

 private:
  const Rules& rules_;
  LimitTable& limits_;
  std::deque<std::pair<SteadyTime, std::shared_ptr<const Terms>>> recent_;
};

}  // namespace ferry
