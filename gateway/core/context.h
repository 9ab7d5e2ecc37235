// What the parts of the core share.
#pragma once

#include <functional>

#include "gateway/core/scheduling/recalls.h"
#include "gateway/core/state/census.h"
#include "gateway/core/state/ledger.h"
#include "gateway/core/state/terms_pool.h"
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
  TermsPool termsPool;
  LimitTable limits{rules};
  Dispatches dispatches{rules, limits};
  ShareTable shares{rules};
  Capacity capacity;
  Refusals refusals;
  Plans plans{rules, capacity, now};
  // The jobs that wait here, own and received.
  Backlog backlog{[this](const Terms& terms) { return lineOf(config(), terms); }};
  // Own jobs that wait at a peer or in a back end, and could be recalled.
  Backlog parked{[this](const Terms& terms) { return lineOf(config(), terms); }};
  Recalls recalls{capacity, limits};
  JobId quarantinedUpTo;    // Own jobs up to this one may not start.
  std::string diskProblem;  // Not empty: no new job is taken.
  Census census;
  Changes changes;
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
  [[nodiscard]] Situation situation() const { return {rules, limits, capacity, refusals, plans}; }

  void inform(std::string text, LogSubject subject = {}) {
    turn.log.push_back({false, std::move(text), std::move(subject)});
  }
  void warn(std::string text, LogSubject subject = {}) {
    turn.log.push_back({true, std::move(text), std::move(subject)});
  }

  void charge(const Claim& claim, const RunResult& result) {
    if (std::optional<PastUse> use = shares.charge(claim, result, now.wall))
      ledger.write(std::move(*use));
  }

  // Moves an ended job to the history, and arranges for it to leave in time.
  void addHistory(JobView job) {
    AttemptKey key = job.lastAttempt;
    key.origin = job.ref.origin;
    ledger.write(Chore{now.wall + config().cleanPeriod, ChoreKind::Unlist, key});
    ledger.write(Chore{now.wall + std::max(config().historyPeriod, config().cleanPeriod),
                       ChoreKind::Forget, key});
    advanced.push_back(job.ref);
    ledger.addHistory(std::move(job));
  }
};

// The earlier of two deadlines.
inline std::optional<SteadyTime> earlier(std::optional<SteadyTime> a, std::optional<SteadyTime> b) {
  return a && (!b || *a < *b) ? a : b;
}

}  // namespace ferry
