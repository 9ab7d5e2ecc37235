// Reads the command line of an `srun` that a job runs.
#pragma once

#include "cluster_adapter/runner/backend_node.h"

namespace ferry::slurm {

// `words` are those after the program's name. Throws std::runtime_error if the tasks' commands are
// not among them.
StepCall readSrunWords(std::span<const std::string> words);

}  // namespace ferry::slurm
