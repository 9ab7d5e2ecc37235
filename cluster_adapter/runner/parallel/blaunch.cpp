#include "cluster_adapter/runner/parallel/blaunch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/agent.h"
#include "cluster_adapter/runner/parallel/blaunch_options.h"
#include "cluster_adapter/runner/parallel/children.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using Words = std::vector<std::string>;

constexpr int kRefusedExit = 255;
constexpr std::string_view kStepOptions =
    "--job-name=blaunch --ntasks-per-node=1 --overlap --whole --mem=0 --mpi=none --export=ALL "
    "--chdir=/ --quiet --disable-status --kill-on-bad-exit=0 --wait=0";
constexpr std::string_view kUsage =
    R"(Usage: blaunch [-n] [-u hostfile | -z "host ..." | host] [-use-login-shell | -no-shell]
               command [argument ...]

Runs a command on hosts of the job that it is called in: once for each host named, or with none,
once for each slot. -n gives it no input.

Example: bsub -n 4 blaunch 'echo task $LSF_PM_TASKID'
)";

// From the job's host file, since a job may change its variables.
Allocation allocationIn(const AttemptFolder& folder) {
  Allocation allocation;
  std::ifstream lines(folder.file(kHostsFile));
  for (std::string host; lines >> host; ++allocation.back().tasks) {
    if (allocation.empty() || allocation.back().host != host) allocation.push_back({host});
  }
  if (allocation.empty()) throw std::runtime_error(folder.file(kHostsFile) + " names no host");
  return allocation;
}

// As with rsh, the words are joined and a shell reads the result.
Words taskWords(const BlaunchOptions& options, const Variables& variables) {
  if (options.shell == TaskShell::None) return options.command;
  const std::string line = fmt::to_string(fmt::join(options.command, " "));
  if (options.shell == TaskShell::Plain) return {"/bin/sh", "-c", line};
  const std::string shell = valueOf(variables, "SHELL");
  return {::access(shell.c_str(), X_OK) == 0 ? shell : "/bin/sh", "-l", "-c", line};
}

Words distinct(Words hosts) {
  std::ranges::sort(hosts, isEarlierHost);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  return hosts;
}

// The launcher would die of the warning of a CPU limit, and leave its tasks behind.
void prepareLauncher() { std::signal(SIGXCPU, SIG_IGN); }

// The runner leaves a process that handles its signal time to clean up, along with its children.
// Only tasks on other hosts know whether they need it.
void askForTimeToCleanUp() {
  for (const int signal : {SIGINT, SIGUSR2, SIGXCPU}) std::signal(signal, [](int) {});
}

struct Step {
  Words hosts;
  std::uint32_t gpus = 0;  // 0: all that the job has there.
};

// If the job asked for GPUs by task, an agent would get one task's. Slurm gives it all of a host's
// only in a step of that one host.
std::vector<Step> stepsFor(const JobManifest& manifest, const Allocation& allocation,
                           const Words& hosts, const Variables& backend) {
  const bool byTask = backend.contains("SLURM_GPUS_PER_TASK") ||
                      mentions(valueOf(backend, "SLURM_TRES_PER_TASK"), {"gpu"});
  if (!byTask) return {{hosts}};
  std::vector<Step> steps;
  for (const auto& [host, tasks] : allocation) {
    if (!std::ranges::binary_search(hosts, host, isEarlierHost)) continue;
    steps.push_back({{host}, tasks * manifest.spec.jobClass->requirement.gpu.count});
  }
  return steps;
}

// The agent on each host of a step may use all that the job has there.
void startThroughSlurm(Children& launchers, const std::vector<Step>& steps,
                       const std::string& firstHost, const PostedOrder& order, Variables backend) {
  const std::string srun =
      findProgram("srun", fmt::format("{}:{}", valueOf(backend, "PATH"), kSystemPath));
  if (srun.empty()) throw std::runtime_error("Slurm's srun is not on the gateway's PATH");
  takeHostVariables({}, backend);
  // srun would take the job's shape for the step's.
  std::erase_if(backend, [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF") && name != "SLURM_JOB_ID";
  });
  for (const auto& [hosts, gpus] : steps) {
    Words words = copiedParts(kStepOptions, " ");
    words.insert(words.begin(), srun);
    if (gpus > 0) words.push_back(fmt::format("--gpus={}", gpus));
    words.insert(words.end(),
                 {fmt::format("--nodes={}", hosts.size()), fmt::format("--ntasks={}", hosts.size()),
                  "--nodelist=" + compressHostList(hosts), runnerProgram(),
                  std::string(kAgentArgument), order.path()});
    launchers.start(words, backend, std::ranges::count(hosts, firstHost) > 0, prepareLauncher);
  }
}

// One call for each host, since an agent must be told the name that LSF has for its own.
void startThroughLsf(Children& launchers, const Words& hosts, const std::string& firstHost,
                     const PostedOrder& order, const Variables& backend) {
  const std::string launcher = findProgram(kBlaunchName, valueOf(backend, "LSF_BINDIR"));
  if (launcher.empty() || std::filesystem::equivalent(launcher, "/proc/self/exe")) {
    throw std::runtime_error(fmt::format("this cluster's LSF has no blaunch of its own in <{}>",
                                         valueOf(backend, "LSF_BINDIR")));
  }
  for (const std::string& host : hosts) {
    launchers.start({launcher, host, shellWord(runnerProgram()), std::string(kAgentArgument),
                     shellWord(order.path()), shellWord(host)},
                    backend, host == firstHost, prepareLauncher);
  }
}

struct Ending {
  int exitCode = 0;
  bool interrupted = false;
};

// Signals are passed on, except the runner's, which reach every process anyway.
Ending awaitEnd(Children& children, const AttemptFolder& folder) {
  const std::optional<pid_t> runner = livingProcess(folder.state().process);
  bool interrupted = false;
  while (children.running()) {
    const std::optional<siginfo_t> signal = children.wait(std::chrono::hours(1));
    if (!signal) continue;
    interrupted = interrupted || signal->si_signo == SIGINT;
    if (signal->si_pid != runner) ProcessTree::signalMembers(signal->si_signo);
  }
  return {children.exitCode(), interrupted && children.exitCode() != 0};
}

// A shell goes on to its next command unless the last one died of the interrupt.
void dieOfInterrupt() {
  std::signal(SIGINT, SIG_DFL);
  sigset_t interrupt{};
  ::sigemptyset(&interrupt);
  ::sigaddset(&interrupt, SIGINT);
  ::sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  ::raise(SIGINT);
}

Ending launch(std::span<const std::string> words) {
  const Variables variables = variablesOf(ownEnvironment());
  const AttemptFolder folder(valueOf(variables, kJobFolderVariable));
  if (folder.path().empty()) {
    throw std::runtime_error("it works only inside a job, as in: bsub -n 2 blaunch hostname");
  }
  const JobManifest manifest = manifestOfJob(folder);
  const Allocation allocation = allocationIn(folder);
  const BlaunchOptions options = parseBlaunch(words, allocation, valueOf(variables, "PATH"),
                                              valueOf(variables, "SLURMD_NODENAME"));
  LaunchOrder order{options.hosts, taskWords(options, variables), variables};
  if (options.noInput) dropInput();
  Children children;
  if (manifest.adapter == AdapterKind::Local) {
    children.startTasks(order, "", manifest.limits);
    return awaitEnd(children, folder);
  }
  askForTimeToCleanUp();
  order.workDir = std::filesystem::current_path();
  const PostedOrder posted(folder, order);
  const Variables backend = savedBackendVariables(folder);
  const Words hosts = distinct(order.hosts);
  if (manifest.adapter == AdapterKind::Slurm) {
    startThroughSlurm(children, stepsFor(manifest, allocation, hosts, backend), order.hosts.front(),
                      posted, backend);
  } else {
    startThroughLsf(children, hosts, order.hosts.front(), posted, backend);
  }
  return awaitEnd(children, folder);
}

}  // namespace

int blaunch(std::span<const std::string> words) try {
  const bool asked = words.size() == 1 && (words[0] == "-h" || words[0] == "--help");
  if (asked || words.empty()) {
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : kRefusedExit;
  }
  const Ending ending = launch(words);
  if (ending.interrupted) dieOfInterrupt();
  return ending.exitCode;
} catch (const std::exception& error) {
  fmt::print(stderr, "blaunch: {}\n", error.what());
  return kRefusedExit;
}

}  // namespace ferry
