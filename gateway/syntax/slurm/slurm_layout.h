// How many nodes, tasks, CPUs and GPUs the options of `sbatch` add up to.
#pragma once

#include <string>
#include <vector>

#include "gateway/syntax/slurm/given_options.h"

namespace ferry::syntax {

struct SlurmLayout {
  std::uint32_t statedTasks = 0;  // As SlurmRequest::tasks.
  std::uint32_t statedCpus = 0;   // As SlurmRequest::cpusPerTask.
  // The tasks that it needs room for. Where they do not divide evenly among its nodes, that is a
  // few more than it states, so that any back end gives it exactly that many nodes.
  std::uint32_t tasks = 1;
  std::uint32_t tasksPerNode = 0;  // 0: the tasks may be spread over any nodes.
  std::uint32_t cpusPerTask = 1;
  std::vector<std::string> hosts;  // If not empty: its nodes are among these.
  std::string gpuModel;
  std::uint32_t gpus = 0;  // On each node, unless they are for each task.
  bool gpusAreForTasks = false;
};

// Throws Error.
SlurmLayout slurmLayoutOf(const GivenOptions& given);

}  // namespace ferry::syntax
