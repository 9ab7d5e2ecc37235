// Stays beside a task for the options of `srun` that need a process while the task runs.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

struct TaskWatch {
  std::string label;        // It begins each line of output.
  std::string failureFile;  // As in TaskSetup.
  Seconds timeLimit{};      // 0: none.
};

// Runs the command as a child, and returns its exit code. Throws std::exception, in the child too
// if the command cannot be started.
int watchTask(JobCommand command, const TaskWatch& watch);

}  // namespace ferry
