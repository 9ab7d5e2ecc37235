// The use of what a job starts with Slurm's own `srun`. Those tasks are children of Slurm's daemon
// on each node, so the runner cannot measure them, and Slurm's own accounting may be off. Instead
// this program is the job's task prolog, which leaves a process on each node to measure the step,
// and its task epilog, which notes the CPU time that each task has used by its end.
#pragma once

#include "cluster_adapter/runner/job/variables.h"
#include "cluster_adapter/runner/parallel/allocation.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry::slurm {

// Makes this program the job's task prolog and epilog, unless the job has its own.
void watchSteps(const AttemptFolder& folder, const Allocation& allocation, Variables& variables);

// Does the work of either, if `variables` show that this process was started as one, and returns
// whether it was.
bool actsAsTaskHook(const Variables& variables);

}  // namespace ferry::slurm
