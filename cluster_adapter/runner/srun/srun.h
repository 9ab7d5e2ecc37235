// `srun` inside a job. Where Slurm runs the job, that is Slurm's own. Elsewhere Ferry starts the
// tasks, through `blaunch` or through the launcher of the job's MPI.
#pragma once

#include <span>

#include "cluster_adapter/runner/job/variables.h"

namespace ferry {

// `words` follow the program's name. Returns the exit code, unless another program replaces this
// process. Throws std::exception with a cause for the user.
int srun(std::span<const std::string> words, Variables variables);

// Sends a signal to the steps among this process's descendants, and to nothing else.
void signalSteps(int signal);

}  // namespace ferry
