// The numbers by which Slurm's commands and variables know a job and the elements of an array.
#pragma once

#include <algorithm>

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

// How many ids after its own a job keeps for slurmJobIdOf(), which is an array's highest index.
inline std::uint32_t reservedIdsOf(const JobDetails& details) {
  std::uint32_t highest = 0;
  if (!details.slurm) return highest;
  for (const IndexRange& range : details.indexes) {
    if (range.first > range.last || range.step == 0) continue;
    highest = std::max(highest, range.last - (range.last - range.first) % range.step);
  }
  return highest;
}

// The last of the ids that a job takes.
inline JobId lastIdOf(JobId id, const JobDetails& details) {
  return {id.value + reservedIdsOf(details)};
}

}  // namespace ferry
