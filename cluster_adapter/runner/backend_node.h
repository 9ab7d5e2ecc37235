// What the runner must know of the back end that started it. Every method has a default, so a back
// end overrides only those in which it differs.
#pragma once

#include "cluster_adapter/runner/parallel/allocation.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// How Open MPI and MPICH are set up in a job.
struct MpiSteering {
  bool needsHostFile = true;   // False if Open MPI learns the job's hosts from the scheduler.
  bool throughBlaunch = true;  // False leaves them to start their ranks in their own way.
};

// A `blaunch` needs one agent (see parallel/agent.h) on each of `hosts`.
struct AgentRequest {
  const JobManifest& manifest;
  const Allocation& allocation;
  std::vector<std::string> hosts;  // Distinct, and sorted by isEarlierHost().
  // The agent's command. Add the host's name as a last word, unless hostVariable() has it there.
  std::vector<std::string> agent;
};

// A command that starts the agents of some hosts. It passes their input and output on, and lasts
// until they have ended.
struct AgentLauncher {
  std::vector<std::string> words;
  std::vector<std::string> hosts;
};

// A call of the scheduler's own launcher by a job, taken apart.
struct StepCall {
  std::vector<std::string> options;
  std::vector<std::string> command;  // Empty: it starts no tasks.
  std::string workDir;               // If the options name one.
  std::string workDirOption;         // A folder's path may follow this.
  std::vector<std::size_t>
      fileNames;            // The places in `options` of words that end in a file's name.
  std::string jobId;        // If the options name a job.
  std::string unwrappable;  // An option with which no other program may be put before the command.
};

enum class SignalMeaning : std::uint8_t {
  None,             // The runner ignores it.
  Terminate,        // The job is about to be killed. The runner sends it SIGTERM.
  RunLimitWarning,  // Near the run limit, the runner sends the job SIGUSR2. Earlier, it is ignored.
  Suspend,          // The runner stops itself and the job, until SIGCONT comes.
};

// `inherited` is always the environment that the back end gave the runner.
class BackendNode {
 public:
  BackendNode() = default;
  BackendNode(const BackendNode&) = delete;
  BackendNode& operator=(const BackendNode&) = delete;
  virtual ~BackendNode() = default;

  // The hosts that the job was given. A host may be listed more than once. The runner's own must be
  // first, unless hostVariable() names it. With none, all tasks are on this machine.
  [[nodiscard]] virtual Allocation hosts(const JobManifest& /*manifest*/,
                                         const Variables& /*inherited*/) const {
    return {};
  }
  // The variable that holds the back end's name for the host that a process is on, if it has one.
  [[nodiscard]] virtual std::string_view hostVariable() const { return {}; }

  // A job gets the variables that the back end has set for the runner. These three refine that.
  //
  // Whether the variable describes one of this back end's jobs. A submitter's value would describe
  // another job, so it is dropped under every back end: claim no name that users may have chosen.
  // Tasks on other hosts keep the job's value.
  [[nodiscard]] virtual bool describesJob(std::string_view /*name*/) const { return false; }
  // Whether the back end's value would harm the job, and must not reach it.
  [[nodiscard]] virtual bool withholds(std::string_view /*name*/) const { return false; }
  // Makes the last changes to the job's `variables`.
  virtual void adjustVariables(const AttemptFolder& /*folder*/, const Allocation& /*allocation*/,
                               const Variables& /*inherited*/, Variables& /*variables*/) const {}

  [[nodiscard]] virtual MpiSteering mpiSteering(const Allocation& /*allocation*/) const {
    return {};
  }
  // The launchers run in `environment`, which starts as `inherited`. The default can reach only the
  // job's first host. Throws std::runtime_error with a cause for the user.
  [[nodiscard]] virtual std::vector<AgentLauncher> launchers(const AgentRequest& request,
                                                             Variables& environment) const;
  // The name of a launcher that job scripts call themselves, if there is one. The second method
  // reads its arguments.
  [[nodiscard]] virtual std::string_view stepLauncher() const { return {}; }
  [[nodiscard]] virtual StepCall readStepCall(std::span<const std::string> /*words*/) const {
    return {};
  }

  // Whether a launcher passes the signals that it gets on to its agents. If not, each agent reads
  // those of `bkill` from the spool.
  [[nodiscard]] virtual bool launchersPassSignals() const { return true; }

  // Whether the back end may signal only the process group that it started. The runner and the
  // agents then make the rest of the job follow, also when they are stopped with SIGSTOP.
  [[nodiscard]] virtual bool signalsOnlyFirstGroup() const { return true; }
  // What the back end means by sending `signal` to the runner. By default SIGTERM and SIGINT mean
  // Terminate, and SIGUSR2 means RunLimitWarning.
  [[nodiscard]] virtual SignalMeaning meaningOf(int signal) const;
  // How long until the back end ends the job for its run time, or zero if `inherited` does not say.
  [[nodiscard]] virtual Seconds timeLeft(const Variables& /*inherited*/) const { return {}; }

  // Called when the runner's program is started with no arguments, as a scheduler starts an epilog.
  // Does such a hook's work and returns true, if `environment` shows that it was started as one.
  [[nodiscard]] virtual bool runAsHook(const Variables& /*environment*/) const { return false; }
};

#define FERRY_BACKEND(number, folder) \
  namespace folder {                  \
  const BackendNode& node();          \
  }
#include <span>

#include "cluster_adapter/registry/backends.inc"
#undef FERRY_BACKEND

// These two throw std::invalid_argument if the registry has no such back end.
const BackendNode& backendNode(BackendId id);
// Whether a scheduler started the runner, perhaps on another machine than the gateway's.
bool isUnderScheduler(const JobManifest& manifest);

// These two ask every back end in the registry.
bool describesAnyBackendsJob(std::string_view name);
bool runAsAnyBackendsHook();

}  // namespace ferry
