// When and where the jobs that cannot start will, and what may pass them meanwhile. Plans are made
// in the order of the line, anew in each full pass of the scheduler, and are never stored.
#pragma once

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/placement/placement.h"

namespace ferry {

// PLAN for one job: its application's, else its queue's, else the cluster's.
PlanRule planRuleFor(const Config& config, const QueueConfig& queue, const JobClass& jobClass);

// The first limit of a job that starts here under EXTENDABLE_RUNLIMIT. Nothing if its own is no
// longer than that.
std::optional<Extension> firstExtension(const Config& config, const JobClass& jobClass);

class Plans {
 public:
  struct Plan {
    std::string cluster;
    Hold hold;
    std::int32_t priority = 0;  // Its queue's.

    bool operator==(const Plan&) const = default;
  };

  Plans(const Rules& rules, const Capacity& capacity, const Now& now)
      : rules_(rules), capacity_(capacity), now_(now) {}

  void clear();

  // Whether this pass has the budget to try for another.
  [[nodiscard]] bool wantsMore() const;
  // Whether to look at one more job of a queue that has no room, for the sake of a plan alone.
  bool takeLookAt(const QueueConfig& queue);
  // For a job that has no route open. Returns whether it got a plan.
  bool add(QueuePosition position, const JobClass& jobClass, std::span<const Route> routes);
  // The job has been placed, and the capacity counts it.
  void noteStart(const JobClass& jobClass, std::string_view cluster, Seconds limit);

  [[nodiscard]] const Plan* find(QueuePosition position) const;
  [[nodiscard]] const std::map<QueuePosition, Plan>& all() const { return plans_; }
  [[nodiscard]] bool hasAny(std::string_view cluster) const { return clusters_.contains(cluster); }
  // How long the job may run on that route. 0: for ever.
  [[nodiscard]] Seconds limitOn(const Route& route, const JobClass& jobClass) const;
  // Whether the job, started now, would be in the way of a plan or a reservation.
  [[nodiscard]] bool keepsOut(const Route& route, const JobClass& jobClass) const;
  // Whether holding on here would be in the way of a reservation, or a plan of that priority or
  // more.
  [[nodiscard]] bool needs(const Hold& more, std::int32_t priority) const;

 private:
  [[nodiscard]] std::span<const HostClass> hostsOf(std::string_view cluster) const;
  [[nodiscard]] Forecast outlookWithoutPlans(std::string_view cluster) const;
  [[nodiscard]] Forecast& outlookOf(std::string_view cluster) const;
  [[nodiscard]] bool isPlannable(const Route& route) const;
  bool countAgainstCaps(const QueueConfig& queue, const JobClass& jobClass, bool forGood);

  const Rules& rules_;
  const Capacity& capacity_;
  const Now& now_;
  std::map<QueuePosition, Plan> plans_;
  std::set<std::string, std::less<>> clusters_;
  std::map<const PlanRule*, std::uint32_t> made_;
  std::size_t tries_ = 0;
  std::size_t looks_ = 0;
  mutable std::map<std::string, Forecast, std::less<>> forecasts_;  // Each made when first needed.
};

}  // namespace ferry
