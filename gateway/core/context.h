// The state that all parts of the core share, and the output that they gather during a turn.
#pragma once

#include <functional>

#include "gateway/core/scheduling/recalls.h"
#include "gateway/core/state/job_class_pool.h"
#include "gateway/core/state/job_counts.h"
#include "gateway/core/state/ledger.h"
#include "gateway/core/turn.h"
#include "gateway/policy/limits/dispatches.h"
#include "gateway/policy/order/backlog.h"
#include "gateway/policy/order/priority.h"
#include "gateway/policy/placement/placement.h"
#include "gateway/policy/placement/plans.h"

namespace ferry {

struct Context {
  Rules rules;
  Ledger ledger;
  std::function<std::uint64_t()> random;
  std::string host;
  std::string release;
  Now now;

  Identity identity;
  JobClassPool jobClasses;
  LimitTable limits{rules};
  Dispatches dispatches{rules, limits};
  ShareTable shares{rules};
  Capacity capacity;
  Refusals refusals;
  Plans plans{rules, capacity, now};
  // The jobs that wait here, own and received.
  Backlog backlog{[this](const JobClass& jobClass) { return priorityClassOf(config(), jobClass); }};
  // Own jobs that wait at a peer or in a back end, and could be recalled.
  Backlog parked{[this](const JobClass& jobClass) { return priorityClassOf(config(), jobClass); }};
  Recalls recalls{capacity, limits};
  JobId quarantinedUpTo;    // Own jobs up to this one may not start.
  std::string diskProblem;  // Not empty: no new job is taken.
  JobCounts jobCounts;
  SummaryCounters changes;
  std::vector<ConfigEdit> edits;  // Oldest first.

  // Gathered during a turn, and settled at its end.
  Turn turn;
  bool roomChanged = false;      // A job that was held back may now have somewhere to go.
  bool offerChanged = false;     // Peers may need a new summary.
  std::vector<JobRef> advanced;  // Jobs that started or ended.

  [[nodiscard]] const Config& config() const { return *rules.config; }
  [[nodiscard]] const std::string& cluster() const { return rules.config->cluster; }
  [[nodiscard]] std::string backendQueueOf(std::string_view queue) const {
    const QueueConfig* found = config().findQueue(queue);
    return found == nullptr ? "" : found->backendQueue;
  }
  [[nodiscard]] PlacementInputs placementInputs() const {
    return {rules, limits, capacity, refusals, plans};
  }

  void inform(std::string text, LogSubject subject = {}) {
    turn.log.push_back({false, std::move(text), std::move(subject)});
  }
  void warn(std::string text, LogSubject subject = {}) {
    turn.log.push_back({true, std::move(text), std::move(subject)});
  }

  void charge(const ShareUse& claim, const RunResult& result) {
    if (std::optional<PastUse> use = shares.charge(claim, result, now.wall))
      ledger.write(std::move(*use));
  }

  // Moves an ended job to the history, and arranges for it to leave in time.
  void addHistory(JobView job) {
    AttemptKey key = job.lastAttempt;
    key.origin = job.ref.origin;
    ledger.write(CleanupTask{now.wall + config().cleanPeriod, CleanupKind::Unlist, key});
    ledger.write(CleanupTask{now.wall + std::max(config().historyPeriod, config().cleanPeriod),
                             CleanupKind::Forget, key});
    advanced.push_back(job.ref);
    ledger.addHistory(std::move(job));
  }
};

// The earlier of two deadlines.
inline std::optional<SteadyTime> earlier(std::optional<SteadyTime> a, std::optional<SteadyTime> b) {
  return a && (!b || *a < *b) ? a : b;
}

}  // namespace ferry
