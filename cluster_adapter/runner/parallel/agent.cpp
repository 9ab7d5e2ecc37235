#include "cluster_adapter/runner/parallel/agent.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <system_error>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/children.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/processes/job_mark.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/processes/sentinel.h"
#include "cluster_adapter/runner/processes/stop_follower.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/signal_reach.h"

namespace ferry {
namespace {

// How often an agent looks at the spool. The runner measures more often, but the spool is shared.
constexpr Millis kSpoolCheckInterval = Seconds(1);

// Open MPI's daemon is `orted`, or from version 5 `prted`, which detaches itself unless it is told
// not to.
bool startsOpenMpi(const std::vector<std::string>& words) {
  return mentions(words.back(), {"orted ", "prted "});
}

bool isAgentOfSameJob(pid_t process, const std::string& orderPath) {
  std::ifstream line(fmt::format("/proc/{}/cmdline", process));
  std::array<std::string, 3> words;
  for (std::string& word : words) std::getline(line, word, '\0');
  return words[1] == kAgentArgument && parentOf(words[2]) == parentOf(orderPath);
}

// A launcher may simply fork for its own host. The runner or agent above then measures and signals
// this one's tasks along with its own.
bool isWatchedFromAbove(const std::string& orderPath) {
  const std::optional<pid_t> runner = livingProcess(folderOfOrder(orderPath).state().process);
  for (pid_t above = ::getppid(); above > 0;
       above = processFacts(above).value_or(ProcessFacts{}).parent) {
    if (above == runner || isAgentOfSameJob(above, orderPath)) return true;
  }
  return false;
}

class Agent {
 public:
  Agent(Children& tasks, std::string orderPath, const JobManifest& manifest, std::size_t place)
      : tasks_(tasks),
        orderPath_(std::move(orderPath)),
        manifest_(manifest),
        place_(place),
        watchedFromAbove_(isWatchedFromAbove(orderPath_)),
        readsSignals_(!watchedFromAbove_ && !backendNode(manifest_.adapter).launchersPassSignals()),
        signalsSent_(readsSignals_ ? freshRequest(folderOfOrder(orderPath_)).signals.size() : 0),
        nextSpoolCheck_(steadyNow() + nextSampleGap(manifest_, {}, {})) {}

  // With `awaitsDaemons`, what the tasks leave behind may run for as long as it needs.
  void watch(bool awaitsDaemons) {
    while (tasks_.running() || (awaitsDaemons && tasks_.hasDescendants()))
      waitAtMost(kSpoolCheckInterval);
    endLeftovers();
    noteEnd();
  }

 private:
  void waitAtMost(Millis time) {
    const std::optional<siginfo_t> signal =
        tasks_.wait(std::clamp(nextSpoolCheck_ - steadyNow(), Millis(0), time));
    if (signal && backendNode(manifest_.adapter).signalsOnlyFirstGroup() && !watchedFromAbove_)
      ProcessTree::signalMembers(signal->si_signo);
    if (steadyNow() < nextSpoolCheck_) return;
    checkSpool();
    nextSpoolCheck_ = steadyNow() + kSpoolCheckInterval;
  }

  // Returns whether they have all ended in that time.
  bool awaitLeftovers(Millis time) {
    const SteadyTime deadline = steadyNow() + time;
    while (tasks_.hasDescendants() && steadyNow() < deadline) {
      waitAtMost(std::max(deadline - steadyNow(), Millis(0)));
    }
    return !tasks_.hasDescendants();
  }

  // Ends the processes that the tasks left behind. Once the agent has exited, nothing may be able
  // to tell that they are the job's.
  void endLeftovers() {
    if (awaitLeftovers(kLeftoverGrace)) return;
    ProcessTree::signalMembers(SIGTERM);
    if (awaitLeftovers(manifest_.terminateInterval)) return;
    ProcessTree::signalMembers(SIGKILL);
    awaitLeftovers(kLeftoverGrace);
  }

  void checkSpool() try {
    const RunRequest request = freshRequest(folderOfOrder(orderPath_));
    const bool stop = request.intent == Intent::Stop;
    if (!exists(orderPath_)) return ProcessTree::signalMembers(SIGKILL);  // The blaunch has ended.
    if (std::exchange(stopped_, stop) != stop) ProcessTree::signalMembers(stop ? SIGSTOP : SIGCONT);
    if (readsSignals_) sendRequestedSignals(request);
    if (watchedFromAbove_ || steadyNow() < nextSample_) return;
    const Millis before = ownCpuTime();
    const Consumption use = measureDescendants(0);
    gap_ = nextSampleGap(manifest_, gap_, ownCpuTime() - before);
    nextSample_ = steadyNow() + gap_;
    noteUse(orderPath_, place_, use);
  } catch (const std::system_error&) {
    // Trouble with the spool must not end the tasks.
  }

  // A kill sends SIGINT, unless the job is from sbatch, and then SIGTERM, as the runner does.
  // SIGKILL follows once the runner has killed the blaunch, whose order then disappears.
  void sendRequestedSignals(const RunRequest& request) {
    while (signalsSent_ < request.signals.size()) {
      const std::int32_t signal = request.signals[signalsSent_++];
      if (reachOf(signal) != SignalReach::Script) ProcessTree::signalMembers(withoutReach(signal));
    }
    if (request.intent != Intent::Kill || steadyNow() < nextEndingSignal_) return;
    const bool isFirst = nextEndingSignal_ == SteadyTime() && !manifest_.spec.fromSlurm;
    ProcessTree::signalMembers(isFirst ? SIGINT : SIGTERM);
    nextEndingSignal_ = isFirst ? steadyNow() + manifest_.terminateInterval : SteadyTime::max();
  }

  void noteEnd() const try {
    Consumption use = measureDescendants(UINT64_MAX);
    use.memoryBytes = use.processes = 0;
    if (!watchedFromAbove_ && exists(orderPath_)) noteUse(orderPath_, place_, use);
  } catch (const std::system_error&) {
    // Losing the usage figures is better than losing the tasks' exit code.
  }

  Children& tasks_;
  std::string orderPath_;
  const JobManifest& manifest_;
  std::size_t place_;
  bool watchedFromAbove_;
  bool readsSignals_;
  std::size_t signalsSent_;  // Those from before the tasks started count as sent.
  SteadyTime nextEndingSignal_;
  SteadyTime nextSpoolCheck_;
  bool stopped_ = false;
  Millis gap_{};
  SteadyTime nextSample_;
};

}  // namespace

int runAgent(const std::string& orderPath, std::string host) {
  const Variables inherited = variablesOf(ownEnvironment());
  const AttemptFolder folder = folderOfOrder(orderPath);
  LaunchOrder order = readOrder(orderPath);
  const JobManifest manifest = assignmentOfRunningJob(folder).manifest;
  const BackendNode& node = backendNode(manifest.adapter);
  if (host.empty()) host = valueOf(inherited, node.hostVariable());
  const auto first = std::ranges::find(order.hosts, host);
  if (first == order.hosts.end()) {
    throw std::runtime_error(fmt::format("the back end chose <{}>, which has no task", host));
  }
  std::optional<MountPoints> mountPoints;
  if (manifest.workspaceCopy) mountPoints.emplace(folder, manifest.details.workspace);
  if (manifest.workspaceCopy || manifest.details.container.isSet()) {
    order.words.insert(order.words.begin(), {runnerProgram(), std::string(kEnterArgument),
                                             folder.path(), order.workDir});
  } else {
    checked(::chdir(order.workDir.c_str()), fmt::format("{}: {}", host, order.workDir));
  }
  takeChanges(node, savedBackendVariables(folder), inherited, order.variables);
  if (isUnderScheduler(manifest)) takeHostVariables(node, inherited, order.variables);
  offerBlaunch(folder, order.variables);
  std::optional<NodeSharedMemory> sharedMemory;
  if (startsOpenMpi(order.words)) sharedMemory.emplace(host, order.variables);

  std::optional<StopFollower> follower;
  if (node.signalsOnlyFirstGroup() && !isWatchedFromAbove(orderPath)) follower.emplace();
  // An agent that descends from the runner already has the runner's mark, and is covered by its
  // sentinel.
  Sentinel sentinel(folder);
  if (!isMarked()) {
    sentinel.start();
    markAsProcessOf(processName(::getpid()));
  }
  Children tasks;
  std::signal(SIGXCPU, SIG_DFL);  // The launcher ignores it.
  tasks.startTasks(order, host, manifest);
  dropInput();
  Agent(tasks, orderPath, manifest, static_cast<std::size_t>(first - order.hosts.begin()))
      .watch(startsOpenMpi(order.words));
  return tasks.exitCode();
}

}  // namespace ferry
