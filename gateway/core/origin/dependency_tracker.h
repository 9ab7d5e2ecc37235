// Follows what jobs and `bwait` wait for. Only a change to a job that a condition names costs
// anything. Nothing here is stored: after a restart each condition is judged anew.
#pragma once

#include <array>
#include <map>
#include <set>

#include "gateway/core/origin/origin.h"
#include "gateway/policy/admission/condition_state.h"

namespace ferry {

class DependencyTracker {
 public:
  DependencyTracker(Context& context, Origin& origin) : context_(context), origin_(origin) {}

  // Answers the request once the condition holds, or never can.
  void await(RequestId request, const std::string& user, const std::string& condition);
  void forget(RequestId request) { unwatch({.request = request}); }

  // Before scheduling: opens the gates that may open, and ends orphans. That touches jobs in turn.
  void settle();
  // Ends the turn.
  void flush() { sweptInTurn_ = 0; }
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

  // Whether a condition names the job or its elements, so that the history must keep them.
  [[nodiscard]] bool needs(JobId id) const;
  // For a job that has a gate, which may be an element inside its array.
  [[nodiscard]] Verdict whyClosed(const Job& job) const;

 private:
  // A job or a request.
  struct Waiter {
    JobKey job;
    RequestId request;

    auto operator<=>(const Waiter&) const = default;
  };
  struct Watch {
    std::shared_ptr<const Gate> gate;
    std::vector<std::array<std::uint32_t, 4>>
        tallies;  // For each step, its jobs by their ConditionState.
    std::map<JobId, std::vector<IndexRange>> partners;  // The arrays of its paired steps.
  };
  struct Link {
    JobKey target;
    Waiter waiter;
    std::size_t step = 0;

    auto operator<=>(const Link&) const = default;
  };

  void watch(Waiter waiter, std::shared_ptr<const Gate> gate);
  void unwatch(Waiter waiter);
  void noteChange(JobKey key);
  void notePartners(JobKey element);
  void decide(Waiter waiter);
  void decideElement(JobId array, std::uint32_t place);
  void letThrough(JobKey key, const Gate& gate);
  void sweep();
  [[nodiscard]] static ConditionState truthOfStep(const Watch& watch, std::size_t step);
  // `place` is for the paired steps.
  [[nodiscard]] ConditionState truthOf(const Watch& watch, std::uint32_t place) const;
  [[nodiscard]] std::string obstruction(Waiter waiter, std::uint32_t place) const;
  [[nodiscard]] static JobKey targetOf(const Watch& watch, const ConditionStep& step,
                                       const JobRef& job, std::uint32_t place);

  Context& context_;
  Origin& origin_;
  std::map<Waiter, Watch> watches_;
  std::map<Link, ConditionState> links_;
  std::set<Waiter> due_;
  std::set<std::pair<JobId, std::uint32_t>> dueElements_;  // By array and place.
  std::set<std::pair<WallTime, JobKey>> begins_;
  // Paired arrays whose elements have yet to be looked at, from that place on.
  std::map<JobId, std::uint32_t> sweeps_;
  std::size_t sweptInTurn_ = 0;
};

}  // namespace ferry
