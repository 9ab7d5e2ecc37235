// The tables that placement depends on. They are derived from the jobs, the attempts and the peers'
// summaries, and only past use and reservations are stored. JobTable and AttemptTable keep the
// tables in step with the jobs.
#pragma once

#include "gateway/core/scheduling/recalls.h"
#include "gateway/core/state/change_tracker.h"
#include "gateway/core/state/context.h"
#include "gateway/core/state/job_counts.h"
#include "gateway/core/state/ledger.h"
#include "gateway/core/state/spec_sharing.h"
#include "gateway/policy/limits/dispatches.h"
#include "gateway/policy/order/backlog.h"
#include "gateway/policy/order/priority.h"
#include "gateway/policy/placement/demand.h"
#include "gateway/policy/placement/placement.h"
#include "gateway/policy/placement/plans.h"
#include "gateway/policy/waiting/wait_index.h"

namespace ferry {

class SchedulingTables {
  const Context& context_;

 public:
  explicit SchedulingTables(const Context& context) : context_(context) {}
  SchedulingTables(const SchedulingTables&) = delete;
  SchedulingTables& operator=(const SchedulingTables&) = delete;

  LimitTable limits{context_.rules()};
  Dispatches dispatches{context_.rules(), limits};
  ShareTable shares{context_.rules()};
  Capacity capacity;
  Refusals refusals;
  Plans plans{context_.rules(), capacity, context_.now()};
  // The jobs that wait at this gateway, its own and its peers'.
  Backlog backlog = makeBacklog();
  // This cluster's own jobs that wait at a peer or in a back end, and so could be recalled.
  Backlog recallable = makeBacklog();
  WaitIndex backlogWaits{backlog};
  WaitIndex recallableWaits{recallable};
  Recalls recalls{capacity, limits};
  mutable SelectionCache selections;
  SpecSharing specs;
  JobCounts jobCounts;
  ChangeTracker changes;

  [[nodiscard]] PlacementInputs placementInputs() const {
    return {context_.rules(), limits, capacity, refusals, plans};
  }

  // Adds a run that has ended to its user's fair-share history, and stores that.
  void charge(const ShareUse& use, const RunResult& result, Ledger& ledger);

  // The rules decide which counters a job is in, so after a change they are built again. This
  // empties them, and the caller then adds every placed job and every attempt. The waiting jobs are
  // ranked and judged again over the next turns.
  void restartCounting();

  // Acts on the tables' timers: delays after refusals, room that is kept for recalls, and recent
  // dispatches. It also lets the shares catch up with new rules.
  void expire();
  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    if (shares.isBehind()) return context_.now().steady;
    return earliestDeadline(refusals, capacity.sight, recalls, dispatches);
  }

 private:
  [[nodiscard]] Backlog makeBacklog() const;
};

}  // namespace ferry
