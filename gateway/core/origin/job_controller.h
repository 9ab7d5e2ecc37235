// Carries out what people ask of this cluster's own jobs: stop, resume, signal, kill, requeue and
// give up.
#pragma once

#include "gateway/core/dependencies/gates.h"
#include "gateway/core/origin/dispatcher.h"
#include "gateway/core/origin/job_finisher.h"

namespace ferry {

class JobController {
 public:
  JobController(const Context& context, Ledger& ledger, JobTable& jobs, GateMaker& gates,
                Dispatcher& dispatcher, JobFinisher& finisher)
      : context_(context),
        ledger_(ledger),
        jobs_(jobs),
        gates_(gates),
        dispatcher_(dispatcher),
        finisher_(finisher) {}

  // For an unfinished job, element or array. JobTable::has() must be true of the key.
  ControlOutcome control(JobKey key, const Command& command);
  // Requeues a job from the history.
  ControlOutcome requeueEnded(JobView ended, const Command& command);
  // Ends or requeues every job at a cluster whose link is down, for `ferry abandon`.
  Abandoned abandon(const std::string& executor, const std::string& user);

 private:
  ControlOutcome controlArray(const Job& array, const Command& command);
  ControlOutcome controlJob(const Job& job, const Command& command);
  ControlOutcome remove(const Job& job, const Command& command);
  ControlOutcome requeue(const Job& job, const Command& command);
  void giveUp(const Job& job, RunResult result);

  const Context& context_;
  Ledger& ledger_;
  JobTable& jobs_;
  GateMaker& gates_;
  Dispatcher& dispatcher_;
  JobFinisher& finisher_;
};

}  // namespace ferry
