#include "gateway/core/executor/executor_reconciler.h"

#include <algorithm>
#include <span>

#include "schema/bounds.h"

namespace ferry {

void ExecutorReconciler::begin(const std::string& origin) {
  attempts_.distrust(origin);
  for (AttemptEntry* entry : attempts_.sentBy(origin)) {
    const Attempt& attempt = entry->attempt;
    // If this store is the rewound one, only the spool knows whether the attempt went on to start.
    if (!attempt.prepared && !attempt.execution.result && entry->drive.inFlight == OrderKind::Unset)
      lifecycle_.doubt(*entry);
    router_.send(origin, Holding{attempt.key, attempt.spec, attempt.details, attempt.queue,
                                 attempt.execution});
    if (entry->phase() == Phase::Returned) lifecycle_.report(*entry);
    driver_.drive(*entry);
  }
  router_.send(origin, HoldingsEnd{});
}

void ExecutorReconciler::apply(const std::string& origin, const Inquiry& inquiry) {
  const JobId highest = router_.find(origin)->record().highestIdSeen;
  for (const JobId id :
       std::span(inquiry.jobs).first(std::min(inquiry.jobs.size(), bounds::kJobsPerRequest))) {
    if (id > highest) continue;
    for (const std::uint32_t index : ledger_.endedIndexes({origin, id})) {
      if (std::optional<Holding> ended = findReleased(ledger_, {origin, id, index}))
        router_.send(origin, std::move(*ended));
    }
  }
}

void ExecutorReconciler::trust(const std::string& origin) {
  if (attempts_.trust(origin)) resume(origin);
}

void ExecutorReconciler::resume(const std::string& origin) {
  for (AttemptEntry* entry : attempts_.sentBy(origin)) {
    if (entry->phase() == Phase::Waiting) attempts_.requalify(*entry);
    if (entry->phase() == Phase::Starting || entry->awaitsInputs()) driver_.driveNow(*entry);
  }
}

}  // namespace ferry
