// Implements `bsub -L`: a login shell sets up the job's environment, and then executes its command.
#pragma once

#include <string>
#include <vector>

#include "cluster_adapter/runner/job/variables.h"
#include "schema/helper.h"

namespace ferry {

// Returns a command in which the shell reads its profile, and then becomes `command`. The folder
// `firstOnPath`, unless it is empty, comes before those that the profile chooses.
JobCommand throughLoginShell(const std::string& shell, const JobCommand& command,
                             const std::string& firstOnPath);

}  // namespace ferry
