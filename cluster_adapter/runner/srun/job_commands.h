// Slurm's commands as a job finds them. The job knows itself by Ferry's id, so they must be Ferry's
// also where Slurm runs it. The runner program serves under each of their names.
#pragma once

#include <optional>
#include <span>

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// The folder that offerSlurmCommands() puts first on the PATH.
std::string slurmCommandsFolder(const AttemptFolder& folder);

// Throws std::system_error.
void offerSlurmCommands(const AttemptFolder& folder, const Assignment& assignment,
                        Variables& variables);

// Removes what offerSlurmCommands() set, which a job inherits if another job submitted it.
void forgetSlurmCommands(Variables& submitted);

// Returns the exit code, or nothing if the first of the words is not the name of such a command.
std::optional<int> runAsSlurmCommand(std::span<const std::string> words);

}  // namespace ferry
