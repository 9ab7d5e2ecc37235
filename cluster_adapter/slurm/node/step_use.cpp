#include "cluster_adapter/slurm/node/step_use.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "platform/host.h"

namespace ferry::slurm {
namespace {

constexpr std::size_t kLivePlace = 0;
constexpr const char* kPrologVariable = "SLURM_TASK_PROLOG";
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

std::string stepName(const Variables& variables, pid_t daemon) {
  return fmt::format("{}-{}-{}", valueOf(variables, "SLURM_STEP_ID"),
                     valueOf(variables, "SLURM_NODEID"), daemon);
}

bool livesUntil(pid_t pid, SteadyTime deadline) {
  const Fd process = openProcess(pid);
  pollfd end{.fd = process.get(), .events = POLLIN};
  const Millis wait = std::max(std::chrono::ceil<Millis>(deadline - steadyNow()), Millis(0));
  return process && ::poll(&end, 1, static_cast<int>(wait.count())) == 0;
}

// Notes the step's use on this node for as long as it has tasks, or until Slurm ends it.
void measureStep(const AttemptFolder& folder, const std::string& step, pid_t daemon) {
  // Most short steps are over by the first measurement, and then cost no note.
  Millis gap = Seconds(1);
  if (!livesUntil(daemon, steadyNow() + gap)) return;
  std::vector<ProcessFacts> tasks = ProcessTree::membersBelow(daemon);
  std::erase_if(tasks, [&](const ProcessFacts& one) { return one.parent != daemon; });
  for (;;) {
    const Millis before = ownCpuTime();
    const Consumption use = measureBelow(daemon);
    noteStepUse(folder, step, kLivePlace, use);
    gap = nextSampleGap({}, gap, ownCpuTime() - before);
    const SteadyTime due = steadyNow() + gap;
    while (!tasks.empty() && !livesUntil(tasks.back().pid, due)) tasks.pop_back();
    // The step may have an epilog of its own, which would not note that the memory is free.
    if (tasks.empty()) return noteStepUse(folder, step, kLivePlace, {.cpuTime = use.cpuTime});
  }
}

// Slurm waits for the prolog and for the end of its output, and then kills its process group. So
// the process that measures must have left both by the time that this returns.
void startMeasuring(const AttemptFolder& folder, const Variables& variables) {
  const pid_t daemon = processFacts(::getppid()).value_or(ProcessFacts{}).parent;
  if (valueOf(variables, "SLURM_LOCALID") != "0" || daemon <= 1) return;
  Pipe detached = makePipe();
  if (checked(::fork(), "fork") != 0) {
    detached.writing = {};
    readUpTo(detached.reading.get(), 1);
    return;
  }
  ::setsid();
  ::prctl(PR_SET_NAME, "ferry-runner");
  // Signals to the step are meant for its tasks, which may go on.
  sigset_t all{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, nullptr);
  ::closefrom(0);
  try {
    measureStep(folder, stepName(variables, daemon), daemon);
  } catch (const std::system_error&) {
    // The step's memory then goes uncounted, and its CPU time is noted as its tasks end.
  }
  ::_exit(0);
}

void noteEndOfTask(const AttemptFolder& folder, const Variables& variables) {
  const pid_t daemon = ::getppid();
  const std::string step = stepName(variables, daemon);
  // Each task has a note of its own, since the runner may be removing an earlier one.
  noteStepUse(folder, step, static_cast<std::size_t>(::getpid()),
              {.cpuTime = cpuTimeOfEndedChildren(daemon)});
  // Slurm may kill the measuring process before that has seen the end of the last task.
  const auto isOver = [](const ProcessFacts& one) { return one.zombie || one.pid == ::getpid(); };
  if (std::ranges::all_of(ProcessTree::membersBelow(daemon), isOver))
    noteStepUse(folder, step, kLivePlace, {});
}

}  // namespace

void watchSteps(const AttemptFolder& folder, const Allocation& allocation, Variables& variables) {
  variables.try_emplace(kPrologVariable, runnerProgram());
  variables.try_emplace(kEpilogVariable, runnerProgram());
  variables[stepFolderVariable(variables)] = folder.path();
  // NFS would let this host remember for a while that a folder made on another is missing.
  if (allocation.size() > 1) makeBoard(folder);
}

bool actsAsTaskHook(const Variables& variables) {
  if (!variables.contains(kEpilogVariable) || !variables.contains("SLURM_STEP_ID")) return false;
  const AttemptFolder folder(valueOf(variables, stepFolderVariable(variables)));
  if (folder.path().empty()) return true;
  try {
    if (valueOf(variables, "SLURM_SCRIPT_CONTEXT") == "prolog_task") {
      startMeasuring(folder, variables);
    } else {
      noteEndOfTask(folder, variables);
    }
  } catch (const std::system_error&) {
    // Trouble with the spool must not show in the task's output.
  }
  return true;
}

}  // namespace ferry::slurm
