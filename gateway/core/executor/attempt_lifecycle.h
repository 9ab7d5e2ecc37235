// Moves an attempt from one Phase to the next, and reports each move to the attempt's origin.
#pragma once

#include "gateway/core/executor/attempt_table.h"
#include "gateway/core/peers/message_router.h"

namespace ferry {

class AttemptLifecycle {
 public:
  AttemptLifecycle(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
                   MessageRouter& router, AttemptTable& attempts)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        attempts_(attempts) {}

  void enter(AttemptEntry& entry, Execution execution);
  void end(AttemptEntry& entry, RunResult result);
  // The attempt may have started without this store's knowledge. Nothing more is done with it until
  // the spool has been inspected.
  void doubt(AttemptEntry& entry);
  // The attempt waits in the back end's queue, for the back end's `reason`. It is reported as
  // Waiting, so that its origin may recall it.
  void noteQueued(AttemptEntry& entry, const std::string& reason);
  // The origin has the result, so the attempt moves to the history. It must be over.
  void release(AttemptEntry& entry, const Release& release);
  // For an attempt that is not here: records its job's conclusion, if the history has the job.
  void updateConclusion(const Release& release);

  void report(const AttemptEntry& entry);
  // For an attempt that is not even stored: the report in the outbox is the only record of it.
  void refuse(const AttemptKey& key, std::optional<Verdict> refusal);

  // The attempts with an extendable run limit that have changed since the last call.
  std::vector<AttemptKey> takeExtendable() { return std::exchange(extendable_, {}); }

 private:
  void giveUpInputs(const AttemptEntry& entry);
  void logOutcome(const AttemptKey& key, const Execution& execution);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  AttemptTable& attempts_;
  std::vector<AttemptKey> extendable_;
};

}  // namespace ferry
