// Finds out why a job waits, cluster by cluster, for `bjobs -p` and `ferry why`.
#pragma once

#include <map>

#include "gateway/core/dependencies/dependency_tracker.h"
#include "gateway/core/executor/attempt_table.h"
#include "gateway/core/origin/dispatcher.h"

namespace ferry {

class WaitExplainer {
 public:
  // Jobs that share their job class and the cluster that they wait at share their verdicts too. A
  // cache is valid only while nothing changes.
  using Cache = std::map<std::pair<const JobClass*, std::string>, std::vector<Verdict>>;

  WaitExplainer(const Context& context, const SchedulingTables& tables, const MessageRouter& router,
                const Quarantine& quarantine, const JobTable& jobs, const Dispatcher& dispatcher,
                const AttemptTable& attempts, const DependencyTracker& dependencies)
      : context_(context),
        tables_(tables),
        router_(router),
        quarantine_(quarantine),
        jobs_(jobs),
        dispatcher_(dispatcher),
        attempts_(attempts),
        dependencies_(dependencies) {}

  // What a peer says of this cluster's jobs that wait there. It replaces what the peer said before.
  void noteWaitReasons(const std::string& executor, WaitReasons reasons) {
    waitReasons_[executor] = std::move(reasons.reasons);
  }

  // For one of this cluster's own jobs that is pending or held.
  [[nodiscard]] std::vector<Verdict> verdictsFor(const Job& job, Cache& cache) const;

 private:
  // A cause that holds the job back from every cluster, whether or not it is placed.
  [[nodiscard]] std::optional<Verdict> whyNotReady(const Job& job) const;
  [[nodiscard]] Verdict whyPlacedJobWaits(const Job& job) const;
  void addRoutes(const Job& job, Cache& cache, std::vector<Verdict>& verdicts) const;

  const Context& context_;
  const SchedulingTables& tables_;
  const MessageRouter& router_;
  const Quarantine& quarantine_;
  const JobTable& jobs_;
  const Dispatcher& dispatcher_;
  const AttemptTable& attempts_;
  const DependencyTracker& dependencies_;
  std::map<std::string, std::vector<WaitReason>, std::less<>> waitReasons_;  // By executor.
};

// When the link to the peer that has the job went down. Zero if the link is up, or if the job is
// not at a peer. For an array, it is the earliest such time among its elements.
WallTime staleSince(const MessageRouter& router, const JobTable& jobs, const Job& job);

}  // namespace ferry
