// The commands that only read. Each returns what Slurm 22.05 would print.
#pragma once

#include "tests/bench/scripted_slurm/jobs.h"

namespace ferry::bench {

std::string sinfo(const SlurmCall& call, const SlurmNodes& nodes);
std::string squeue(const SlurmCall& call, const SlurmJobs& jobs);
std::string scontrol(const SlurmCall& call, const SlurmNodes& nodes);

}  // namespace ferry::bench
