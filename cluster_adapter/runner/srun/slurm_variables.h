// The SLURM_* variables of a job that was submitted with `sbatch` or `srun`, on any back end.
#pragma once

#include <optional>

#include "cluster_adapter/runner/parallel/allocation.h"

namespace ferry {

// Where Slurm runs the job, these keep its own id of the job, which only its `srun` needs.
inline constexpr const char* kBackendJobIdVariable = "FERRY_SLURM_JOB_ID";

// The submitter's own SLURM_* variables, unless they describe a job that the submitter is in.
Variables ownSlurmVariables(const Variables& submitted);

// `variables` hold the rest of the job's environment, and `slots` its hosts.
void addSlurmVariables(const JobManifest& manifest, const Allocation& slots, Variables& variables);

// Gives each host one task in turn, within its `room`, until there are `tasks` or no room is left.
std::vector<std::uint32_t> dealTasks(std::uint32_t tasks, const std::vector<std::uint32_t>& room);

// `2,1(x2)` for 2, 1, 1.
std::string slurmCountsText(const std::vector<std::uint32_t>& counts);

// What a pattern of a file's name stands for, if it is one that is the same for the whole job.
std::optional<std::string> jobPatternValue(const Variables& variables, char letter, unsigned width);

}  // namespace ferry
