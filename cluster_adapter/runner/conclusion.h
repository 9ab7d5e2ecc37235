// The steps between the end of a job's last process and the writing of its result.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Syncs the output, sends back the files of `bsub -f`, lists what changed in a copy of the
// workspace, delivers the output if the manifest says so and that works, and writes the result. If
// this is cut short after any copying has begun, the folder's ended() holds the status to repeat it
// with. It returns within a bounded time even if a user's path hangs. Throws std::system_error.
void conclude(const AttemptFolder& folder, const Assignment& assignment, RunStatus status,
              const Heartbeat& heartbeat);

}  // namespace ferry
