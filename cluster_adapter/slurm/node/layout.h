// Where a job's tasks are, as Slurm's variables tell it.
#pragma once

#include "cluster_adapter/runner/parallel/allocation.h"

namespace ferry::slurm {

// In the order of Slurm's node list. Empty if the variables are missing or do not agree.
Allocation grantedHosts(const JobManifest& manifest, const Variables& inherited);

// Makes Slurm's variables count one task for each slot, which is what srun and mpirun go by.
void countSlotsAsTasks(const Allocation& allocation, Variables& variables);

}  // namespace ferry::slurm
