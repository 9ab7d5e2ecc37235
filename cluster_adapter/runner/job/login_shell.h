// Implements `bsub -L`: a login shell sets up the job's environment, and then executes its command.
#pragma once

#include <string>
#include <vector>

#include "cluster_adapter/runner/job/variables.h"

namespace ferry {

// Replaces this process. The shell reads its profile, and then becomes `words` in `workDir`.
// Throws std::system_error.
[[noreturn]] void execThroughLoginShell(const std::string& shell,
                                        const std::vector<std::string>& words,
                                        const std::string& workDir, Variables variables);

}  // namespace ferry
