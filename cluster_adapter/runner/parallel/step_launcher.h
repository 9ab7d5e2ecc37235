// Stands in for a scheduler's own launcher, such as `srun`, in a job that has a copy of its
// workspace. The scheduler starts tasks outside the job's namespace, so each must enter it first.
#pragma once

#include <span>

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Puts the stand-in first on the job's PATH, if it needs one. Throws std::system_error.
void offerStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                       Variables& variables);

// Replaces this process by the real launcher if `words` show that it was started as the stand-in.
// Throws std::exception.
void actAsStepLauncher(std::span<const std::string> words);

}  // namespace ferry
