// Ends jobs and arrays, which moves them to the history, or sends them back to wait for another
// run.
#pragma once

#include <set>

#include "gateway/core/origin/job_table.h"
#include "gateway/core/peers/message_router.h"
#include "gateway/core/turn.h"

namespace ferry {

class JobFinisher {
 public:
  JobFinisher(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
              MessageRouter& router, JobTable& jobs)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        jobs_(jobs) {}

  // For a job whose attempt is over: requeues it if it is to run again, and else
  // finishes it.
  void conclude(const Job& job, RunResult result, KeptOutput kept = {});
  // The reference to the job is no longer valid afterwards.
  void finish(const Job& job, RunResult result, KeptOutput kept = {});
  // For a placed job. `cause` is for its history, and is left out if a user asked for the requeue.
  void requeue(const Job& job, std::string cause);
  // Ends a job or an array whose dependency can never hold.
  void endAsOrphan(JobKey key);

  // Before scheduling: brings the backlog up to date with the arrays, and ends those that are over.
  void settleArrays();
  void endTurn() { endedInTurn_ = 0; }
  // A turn is due at once while a killed array has elements left to end.
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  void endKilledElements();

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  JobTable& jobs_;
  std::set<JobId> killedArrays_;  // Those that still have elements inside.
  std::size_t endedInTurn_ = 0;
};

// Whether a job whose attempt ends with this result is requeued.
bool runsAgain(const Job& job, const RunResult& result);

}  // namespace ferry
