#include "cluster_adapter/runner/parallel/blaunch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/agent.h"
#include "cluster_adapter/runner/parallel/blaunch_options.h"
#include "cluster_adapter/runner/parallel/children.h"
#include "cluster_adapter/runner/parallel/launch_relay.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/surroundings/container_init.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using Words = std::vector<std::string>;

constexpr int kRefusedExit = 255;
constexpr std::string_view kUsage =
    R"(Usage: blaunch [-n] [-u hostfile | -z "host ..." | host] [-use-login-shell | -no-shell]
               command [argument ...]

Runs a command on hosts of the job that it is called in: once for each host named, or with none,
once for each slot. -n gives it no input.

Example: bsub -n 4 blaunch 'echo task $LSF_PM_TASKID'
)";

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

// SIGXCPU, which warns of the CPU limit, would kill the launcher and leave its tasks behind.
void prepareLauncher() { std::signal(SIGXCPU, SIG_IGN); }

// The runner gives a process that handles a signal, and its children, time to clean up. blaunch
// cannot know whether its tasks on other hosts need that time, so it always installs handlers.
void askForTimeToCleanUp() {
  for (const int signal : {SIGINT, SIGUSR2, SIGXCPU}) std::signal(signal, [](int) {});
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

bool usesLaunchRelay(const AttemptFolder& folder, const JobManifest& manifest) {
  return manifest.details.container.isSet() && isUnderScheduler(manifest) &&
         allocationIn(folder).size() > 1;
}

Ending launch(const JobCommand& call) {
  const Variables variables = variablesOf(call.environment);
  const AttemptFolder folder(valueOf(variables, kJobFolderVariable));
  if (folder.path().empty()) {
    throw std::runtime_error("it works only inside a job, as in: bsub -n 2 blaunch hostname");
  }
  const JobManifest manifest = assignmentOfRunningJob(folder).manifest;
  const bool inContainer = variables.contains(kInContainerVariable);
  if (inContainer && usesLaunchRelay(folder, manifest)) {
    askForTimeToCleanUp();
    return {launchThroughRelay(folder, call)};
  }
  const BackendNode& node = backendNode(manifest.adapter);
  const Allocation allocation = allocationIn(folder);
  const BlaunchOptions options = parseBlaunch(call.words, allocation, valueOf(variables, "PATH"),
                                              valueOf(variables, node.hostVariable()));
  LaunchOrder order{options.hosts, taskWords(options, variables), variables};
  if (options.noInput) dropInput();
  Children children;
  if (!isUnderScheduler(manifest) || inContainer) {
    children.startTasks(order, "", manifest);
    return awaitEnd(children, folder);
  }
  askForTimeToCleanUp();
  order.workDir = call.workDir;
  const PostedOrder posted(folder, order);
  Variables environment = savedBackendVariables(folder);
  const AgentRequest request{
      .manifest = manifest,
      .allocation = allocation,
      .hosts = distinct(order.hosts),
      .agent = {runnerProgram(), std::string(kAgentArgument), posted.path()}};
  for (const AgentLauncher& launcher : node.launchers(request, environment)) {
    const bool hasFirstTask = std::ranges::count(launcher.hosts, order.hosts.front()) > 0;
    children.start(launcher.words, environment, hasFirstTask, prepareLauncher);
  }
  return awaitEnd(children, folder);
}

}  // namespace

Allocation allocationIn(const AttemptFolder& folder) {
  Allocation allocation;
  std::ifstream lines(folder.file(kHostsFile));
  for (std::string host; lines >> host; ++allocation.back().tasks) {
    if (allocation.empty() || allocation.back().host != host) allocation.push_back({host});
  }
  if (allocation.empty()) throw std::runtime_error(folder.file(kHostsFile) + " names no host");
  return allocation;
}

int awaitChildren(Children& children, const AttemptFolder& folder) {
  return awaitEnd(children, folder).exitCode;
}

void offerLaunchRelay(const AttemptFolder& folder, const JobManifest& manifest, int callersOwn) {
  if (!usesLaunchRelay(folder, manifest)) return;
  startLaunchRelay(folder, callersOwn, [](JobCommand call) {
    std::erase(call.environment, fmt::format("{}=Y", kInContainerVariable));
    try {
      return launch(call).exitCode;
    } catch (const std::exception& error) {
      fmt::print(stderr, "blaunch: {}\n", error.what());
      return kRefusedExit;
    }
  });
}

int blaunch(std::span<const std::string> words, std::vector<std::string> environment) try {
  const bool asked = words.size() == 1 && (words[0] == "-h" || words[0] == "--help");
  if (asked || words.empty()) {
    fmt::print(asked ? stdout : stderr, "{}", kUsage);
    return asked ? 0 : kRefusedExit;
  }
  const Ending ending = launch({.words = {words.begin(), words.end()},
                                .environment = std::move(environment),
                                .workDir = std::filesystem::current_path()});
  if (ending.interrupted) dieOfInterrupt();
  return ending.exitCode;
} catch (const std::exception& error) {
  fmt::print(stderr, "blaunch: {}\n", error.what());
  return kRefusedExit;
}

}  // namespace ferry
