// Remembers why a link went down lately. A link that flaps is up whenever somebody happens to look.
#pragma once

#include <algorithm>
#include <chrono>
#include <deque>

#include "schema/status.h"

namespace ferry {

class LinkDrops {
 public:
  void add(SteadyTime now) {
    if (times_.size() == kMostCounted) times_.pop_front();
    times_.push_back(now);
  }

  // The cause may be found only after the drop. A lost connection follows from most other causes,
  // so it replaces none that is recent.
  void noteCause(const ClusterProblem& problem, SteadyTime now) {
    const auto isVague = [](ClusterFault fault) { return fault <= ClusterFault::NoContact; };
    if (isVague(problem.fault) && !isVague(cause_.fault) && now < causedAt_ + kSpan) return;
    cause_ = problem;
    causedAt_ = now;
  }

  [[nodiscard]] std::uint32_t recent(SteadyTime now) const {
    return static_cast<std::uint32_t>(
        std::ranges::count_if(times_, [&](SteadyTime time) { return now < time + kSpan; }));
  }
  [[nodiscard]] const ClusterProblem& cause() const { return cause_; }

 private:
  static constexpr std::chrono::minutes kSpan{10};
  static constexpr std::size_t kMostCounted = 1000;

  std::deque<SteadyTime> times_;
  ClusterProblem cause_;
  SteadyTime causedAt_;
};

}  // namespace ferry
