// Serves `bkill`, `bstop`, `ferry abandon` and similar commands, by passing each job to the
// origin's or the executor's controller.
#pragma once

#include "gateway/core/executor/attempt_controller.h"
#include "gateway/core/origin/job_controller.h"

namespace ferry {

class JobCommands {
 public:
  JobCommands(const Context& context, Turn& turn, const Ledger& ledger, const MessageRouter& router,
              Quarantine& quarantine, const JobTable& jobs, JobController& jobController,
              const AttemptTable& attempts, AttemptController& attemptController)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        router_(router),
        quarantine_(quarantine),
        jobs_(jobs),
        jobController_(jobController),
        attempts_(attempts),
        attemptController_(attemptController) {}

  ReplyBody control(const std::string& caller, const ControlJobs& request);
  // The caller must have been found to be an administrator.
  ReplyBody abandon(const std::string& admin, const std::string& peer);

 private:
  ControlOutcome control(const JobRef& job, const Command& command);

  const Context& context_;
  Turn& turn_;
  const Ledger& ledger_;
  const MessageRouter& router_;
  Quarantine& quarantine_;
  const JobTable& jobs_;
  JobController& jobController_;
  const AttemptTable& attempts_;
  AttemptController& attemptController_;
};

}  // namespace ferry
