// Shares a job's CPUs and GPUs among its steps. A script may start more steps in the background
// than the job has CPUs, and count on each to wait for its turn. Failures throw std::system_error.
#pragma once

#include <functional>

#include "cluster_adapter/runner/srun/step_plan.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/fd.h"

namespace ferry {

// Each CPU and GPU is a byte of one file in the attempt's folder, and a step holds a lock on those
// that it uses. So they are free again however its `srun` ends.
class StepLocks {
 public:
  explicit StepLocks(const AttemptFolder& folder);

  // The job's steps count from 0.
  std::uint32_t takeStepId();

  // Waits until the plan has room, and keeps its CPUs for as long as this object lives.
  std::vector<PlacedTask> reserve(const StepPlan& plan);

  // Waits until each task can have `each` GPUs in a row, of its host's `gpus`. Returns the first of
  // each task's, and keeps them too.
  std::vector<std::uint32_t> reserveGpus(const std::vector<PlacedTask>& tasks, std::uint32_t each,
                                         const std::vector<std::uint32_t>& gpus);

 private:
  // `type` and `command` are as for fcntl(). A count of 0 reaches to the end of the file.
  bool lock(int command, short type, off_t first, off_t count);
  void untilChosen(const std::function<bool()>& choose);
  FreeCpus lockFreeCpus(const FreeCpus& all);
  void keepOnly(const FreeCpus& all, const std::vector<PlacedTask>& tasks);

  Fd file_;
};

}  // namespace ferry
