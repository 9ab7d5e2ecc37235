// The numbers by which Slurm's commands and variables know a job and the elements of an array.
#pragma once

#include "schema/job.h"

namespace ferry {

// The element's number in Slurm's terms. `index` must not be 0.
inline std::uint32_t taskIdOf(const JobSpec& spec, std::uint32_t index) {
  return spec.tasksFromZero ? index - 1 : index;
}

inline std::uint32_t indexOfTask(const JobSpec& spec, std::uint32_t taskId) {
  return spec.tasksFromZero ? taskId + 1 : taskId;
}

// SLURM_JOB_ID. Scripts name folders and files after it, so each element of an array from `sbatch`
// has its own. The gateway gives those ids to no other job.
inline JobId slurmJobIdOf(const JobSpec& spec, JobKey job) {
  return spec.fromSlurm ? JobId{job.id.value + job.index} : job.id;
}

}  // namespace ferry
