// Plans when and where waiting jobs will start, and decides which other jobs may start first
// without delaying them (backfill). Plans are made in the jobs' order of priority, afresh in each
// full pass of the scheduler, and are never stored.
#pragma once

#include <set>

#include "gateway/policy/order/queue_positions.h"
#include "gateway/policy/placement/placement.h"

namespace ferry {

// PLAN for one job: its application's, else its queue's, else the cluster's.
PlanRule planRuleFor(const Config& config, const QueueConfig& queue, const JobClass& jobClass);

// The first run limit of a job that starts here under EXTENDABLE_RUNLIMIT. Nothing if its queue has
// no such key, or if the job's own limit is no longer than that first one.
std::optional<Extension> firstExtension(const Config& config, const JobClass& jobClass);

class Plans {
 public:
  struct Plan {
    std::string cluster;
    ResourceHold hold;
    std::int32_t priority = 0;  // The PRIORITY of the job's queue.

    bool operator==(const Plan&) const = default;
  };

  Plans(const Rules& rules, const Capacity& capacity, const Now& now)
      : rules_(rules), capacity_(capacity), now_(now) {}

  void clear();

  // Whether planning is on, and this pass has the budget to try for another plan.
  [[nodiscard]] bool wantsMore() const;
  // Whether this pass may still plan one of the queue's jobs.
  [[nodiscard]] bool mayPlan(const QueueConfig& queue) const;
  // Whether this pass may still plan such a job, on one of those routes.
  [[nodiscard]] bool mayPlan(const JobClass& jobClass, std::span<const Route> routes) const;
  // Whether jobs can be planned at that cluster, which may be this one.
  [[nodiscard]] bool isPlannable(std::string_view cluster) const;
  // Whether the scheduler should look at one more job of a queue that has no room, only to plan it.
  // Each such look is counted against the budget of the pass.
  bool takeLookAt(const QueueConfig& queue);
  // Tries to plan a job that has no open route. Returns whether it got a plan.
  bool add(QueuePosition position, const JobClass& jobClass, std::span<const Route> routes);
  // Adds a job that has just been placed to the cluster's forecast. The capacity must count it
  // already.
  void noteStart(const JobClass& jobClass, std::string_view cluster, Seconds limit);

  [[nodiscard]] const Plan* find(QueuePosition position) const;
  [[nodiscard]] const std::map<QueuePosition, Plan>& all() const { return plans_; }
  [[nodiscard]] bool hasAny(std::string_view cluster) const { return clusters_.contains(cluster); }
  // How long the job may run on that route. 0: for ever.
  [[nodiscard]] Seconds limitOn(const Route& route, const JobClass& jobClass) const;
  // Whether the job, started now, would be in the way of a plan or a reservation.
  [[nodiscard]] bool keepsOut(const Route& route, const JobClass& jobClass) const;
  // Whether taking `more` in this cluster would be in the way of a reservation, or of a plan that
  // has at least that priority. It decides whether a run limit may be extended.
  [[nodiscard]] bool needs(const ResourceHold& more, std::int32_t priority) const;

 private:
  [[nodiscard]] std::span<const HostClass> hostsOf(std::string_view cluster) const;
  [[nodiscard]] Forecast forecastWithoutPlans(std::string_view cluster) const;
  [[nodiscard]] Forecast& forecastOf(std::string_view cluster) const;
  bool countAgainstCaps(const QueueConfig& queue, const JobClass& jobClass, bool commit);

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
