// A `blaunch` inside a container cannot run its scheduler's launcher. It hands its work to a
// process of the same job outside. Failures throw std::exception.
#pragma once

#include <functional>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Starts that process, which ends with the caller. For each request it calls `launch` in a child
// that has the requester's standard streams, and answers with the exit code that this returns.
// It does not keep the descriptor `callersOwn` open.
void startLaunchRelay(const AttemptFolder& folder, int callersOwn,
                      const std::function<int(JobCommand)>& launch);

// Returns the exit code.
int launchThroughRelay(const AttemptFolder& folder, const JobCommand& command);

}  // namespace ferry
