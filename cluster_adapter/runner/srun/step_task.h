// One task of a step. `srun` starts the runner program in its place, which gives the command that
// task's variables, GPUs and files.
#pragma once

#include <span>

#include "cluster_adapter/runner/job/variables.h"
#include "schema/types.h"

namespace ferry {

// The runner program's argument that makes it a task.
inline constexpr std::string_view kStepTaskArgument = "--step-task";

struct TaskSetup {
  struct Place {
    std::uint32_t node = 0;      // Its place in SLURM_STEP_NODELIST.
    std::uint32_t firstGpu = 0;  // Its place among the job's GPUs on that host.
  };

  std::vector<Place> places;  // By rank.
  // The names of files, with Slurm's patterns. Where one is empty, the stream is that of `srun`.
  std::string input;
  std::string output;
  std::string error;
  std::string exported;    // As in --export.
  std::uint32_t gpus = 0;  // For each task. 0: it sees all of its host's.
  bool labels = false;
  bool startedByMpi = false;
  bool forbidsMpi = false;  // An MPI program must fail, and not run as one task of one.
  std::string failureFile;  // If not empty, a task that fails makes it, and the others then end.
  Seconds timeLimit{};

  // The words that come between kStepTaskArgument and the command.
  [[nodiscard]] std::vector<std::string> words() const;
  // Adds the task's own variables to the step's.
  void addVariables(std::size_t rank, Variables& variables) const;
};

// The path that a name stands for in the task that has these variables.
std::string taskFilePath(const std::string& name, const Variables& variables);

// `words` follow kStepTaskArgument. Returns the exit code, unless the command replaces this
// process.
int runStepTask(std::span<const std::string> words);

}  // namespace ferry
