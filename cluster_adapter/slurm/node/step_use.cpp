#include "cluster_adapter/slurm/node/step_use.h"

#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"

namespace ferry::slurm {
namespace {

constexpr const char* kEpilogVariable = "SLURM_TASK_EPILOG";

// Slurm passes on variables with its own prefix even under `--export=NONE`. The id keeps a job that
// this one submits with `sbatch` from being charged to it.
std::string stepFolderVariable(const Variables& variables) {
  return "SLURM_FERRY_FOLDER_" + valueOf(variables, "SLURM_JOB_ID");
}

Millis cpuTimeOfEndedChildren(pid_t process) {
  const std::uint64_t ticks = processFacts(process).value_or(ProcessFacts{}).childCpuTicks;
  return Millis(Seconds(ticks)) / ::sysconf(_SC_CLK_TCK);
}

}  // namespace

void watchSteps(const AttemptFolder& folder, const Allocation& allocation, Variables& variables) {
  variables.try_emplace(kEpilogVariable, runnerProgram());
  variables[stepFolderVariable(variables)] = folder.path();
  // NFS would let this host remember for a while that a folder made on another is missing.
  if (allocation.size() > 1) makeBoard(folder);
}

bool actsAsTaskEpilog(const Variables& variables) {
  if (!variables.contains(kEpilogVariable) || !variables.contains("SLURM_STEP_ID")) return false;
  const AttemptFolder folder(valueOf(variables, stepFolderVariable(variables)));
  if (folder.path().empty()) return true;
  try {
    // The parent is Slurm's daemon for this step on this node.
    noteStepUse(folder,
                fmt::format("{}-{}-{}", valueOf(variables, "SLURM_STEP_ID"),
                            valueOf(variables, "SLURM_NODEID"), ::getppid()),
                cpuTimeOfEndedChildren(::getppid()));
  } catch (const std::system_error&) {
    // Trouble with the spool must not show in the task's output.
  }
  return true;
}

}  // namespace ferry::slurm
