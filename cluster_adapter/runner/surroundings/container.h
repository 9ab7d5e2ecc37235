// Runs a job's processes with Apptainer or podman, as the job's user.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// False if this node lacks the job's runtime, or that does not work. What the runtime starts once
// for all of a user's containers is started now, so that it is not taken for a process of the job.
bool wakeRuntime(const AttemptFolder& folder, const Assignment& assignment);

// Replaces this process by the runtime. Throws std::exception.
[[noreturn]] void executeInContainer(const AttemptFolder& folder, const Assignment& assignment,
                                     JobCommand command);

// Removes what a runtime that was killed has kept of the job's containers.
void removeContainers(const AttemptFolder& folder, const Assignment& assignment);

}  // namespace ferry
