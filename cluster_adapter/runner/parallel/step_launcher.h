// Stands in for a scheduler's own launcher, such as `srun`. The scheduler starts tasks outside the
// job's namespace, so in a copy of a workspace each must enter that first. And a job from `sbatch`
// knows itself by Ferry's id, while the launcher needs the scheduler's.
#pragma once

#include <span>

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// One of the scheduler's own programs, on the PATH that it gave the runner, or empty.
std::string findBackendProgram(const AttemptFolder& folder, std::string_view name);

// Whether the job's back end has such a launcher, and the job can reach it.
bool hasStepLauncher(const JobManifest& manifest);

// Puts the stand-in first on the job's PATH, if its workspace needs that. Throws std::system_error.
void offerStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                       Variables& variables);

// Replaces this process by the real launcher. `words` follow its name. Throws std::exception.
[[noreturn]] void becomeStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                                     std::span<const std::string> words, Variables variables);

}  // namespace ferry
