// `bsub -Ep`: the command that follows a job's last process.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Runs it, if the job has one and its own command was started, and sets the result's postExecCode.
// Returns when all its processes have ended. The process must be a subreaper with all signals
// blocked, and no other children.
void runPostExec(const AttemptFolder& folder, const Assignment& assignment, Millis timeRun,
                 RunStatus& ended);

}  // namespace ferry
