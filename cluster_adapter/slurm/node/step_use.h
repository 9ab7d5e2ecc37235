// The CPU time of what a job starts with Slurm's own `srun`. Those tasks are children of Slurm's
// daemon on each node, so the runner cannot measure them, and Slurm's own accounting may be off.
// Instead this program is the job's task epilog, which that daemon runs after each task.
#pragma once

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/runner/parallel/allocation.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry::slurm {

// Makes this program the job's task epilog, unless the job already has one.
void watchSteps(const AttemptFolder& folder, const Allocation& allocation, Variables& variables);

// Does the epilog's work, if `variables` show that this process was started as one, and returns
// whether it was.
bool actsAsTaskEpilog(const Variables& variables);

}  // namespace ferry::slurm
