#include "cluster_adapter/runner/agent.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "cluster_adapter/runner/children.h"
#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/environment.h"
#include "cluster_adapter/runner/parallel_setup.h"
#include "cluster_adapter/runner/process_tree.h"
#include "platform/host.h"

namespace ferry {
namespace {

// The spool is shared, so it is not asked as often as a hard limit has the runner measure.
constexpr Millis kBeat = Seconds(1);

// `orted` is its daemon.
bool startsOpenMpi(const std::vector<std::string>& words) {
  return words.back().find("orted ") != std::string::npos;
}

class Agent {
 public:
  Agent(std::string orderPath, const RunSheet& sheet, std::size_t place)
      : orderPath_(std::move(orderPath)), sheet_(sheet), place_(place) {}

  void watch(Children& tasks) {
    SteadyTime nextBeat = steadyNow() + nextSampleGap(sheet_, {}, {});
    while (tasks.running()) {
      // The launcher's signals reach the tasks by themselves.
      tasks.wait(std::max(nextBeat - steadyNow(), Millis(0)));
      if (steadyNow() < nextBeat) continue;
      beat();
      nextBeat = steadyNow() + kBeat;
    }
    noteEnd();
  }

 private:
  void beat() try {
    const bool stop = freshRequest(folderOfOrder(orderPath_)).intent == Intent::Stop;
    if (!exists(orderPath_)) return ProcessTree::signalMembers(SIGKILL);  // Their caller is gone.
    if (std::exchange(stopped_, stop) != stop) ProcessTree::signalMembers(stop ? SIGSTOP : SIGCONT);
    if (steadyNow() < nextSample_) return;
    const Millis before = ownCpuTime();
    const Use use = measureDescendants(0);
    gap_ = nextSampleGap(sheet_, gap_, ownCpuTime() - before);
    nextSample_ = steadyNow() + gap_;
    noteUse(orderPath_, place_, use);
  } catch (const std::system_error&) {
    // Trouble with the spool must not end the tasks.
  }

  void noteEnd() const try {
    Use use = measureDescendants(UINT64_MAX);
    use.memoryBytes = 0;
    if (exists(orderPath_)) noteUse(orderPath_, place_, use);
  } catch (const std::system_error&) {
    // Their exit code matters more.
  }

  std::string orderPath_;
  const RunSheet& sheet_;
  std::size_t place_;
  bool stopped_ = false;
  Millis gap_{};
  SteadyTime nextSample_;
};

}  // namespace

int runAgent(const std::string& orderPath, std::string host) {
  const Variables inherited = variablesOf(ownEnvironment());
  if (host.empty()) host = valueOf(inherited, "SLURMD_NODENAME");
  const AttemptFolder folder = folderOfOrder(orderPath);
  LaunchOrder order = readOrder(orderPath);
  const RunSheet sheet = sheetOfJob(folder);
  const auto first = std::ranges::find(order.hosts, host);
  if (first == order.hosts.end()) {
    throw std::runtime_error(fmt::format("the back end chose <{}>, which has no task", host));
  }
  checked(::chdir(order.workDir.c_str()), fmt::format("{}: {}", host, order.workDir));
  takeHostVariables(inherited, order.variables);
  offerBlaunch(folder, order.variables);
  std::optional<NodeSharedMemory> sharedMemory;
  if (startsOpenMpi(order.words)) sharedMemory.emplace(host, order.variables);

  Children tasks;
  std::signal(SIGXCPU, SIG_DFL);  // The launcher ignores it.
  tasks.startTasks(order, host, sheet.limits);
  dropInput();
  Agent(orderPath, sheet, static_cast<std::size_t>(first - order.hosts.begin())).watch(tasks);
  return tasks.exitCode();
}

}  // namespace ferry
