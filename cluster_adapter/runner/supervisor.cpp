#include "cluster_adapter/runner/supervisor.h"

#include <malloc.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "cluster_adapter/output/report.h"
#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/limits/backend_limits.h"
#include "cluster_adapter/runner/processes/job_mark.h"
#include "cluster_adapter/runner/runner.h"
#include "cluster_adapter/runner/srun/srun.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/signal_reach.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

// LSF's wait between the warning of a run limit and the kill.
constexpr Millis kRunLimitGrace = std::chrono::minutes(10);
constexpr Millis kShortJob(250);
constexpr Millis kKillRepeat(200);
constexpr Millis kRetryTime = Seconds(1);
constexpr Millis kLongestPollGap = kRequestPoll + Millis(250);
// A back end signals a job's processes one after another, and the runner may be the last.
constexpr Millis kSignalSpread(500);
// A back end's clock for the run limit starts before the runner's, by as much as its prolog takes.
constexpr Millis kLongestHeadStart = std::chrono::minutes(2);
constexpr int kHeadStartsPerLimit = 5;
// A job that is warned at its very start would die before it could set a handler.
constexpr Millis kTimeToSetHandler = Seconds(30);

// These come before a limit's kill, and give the job time to end by itself.
bool isWarning(int signal) { return signal == SIGUSR2 || signal == SIGXCPU; }

bool isPending(int signal) {
  sigset_t pending{};
  return ::sigpending(&pending) == 0 && ::sigismember(&pending, signal) == 1;
}

Fd listenForSignals(const BackendNode& node) {
  sigset_t signals{};
  ::sigemptyset(&signals);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (signal == SIGCHLD || signal == kWakeSignal || node.meaningOf(signal) != SignalMeaning::None)
      ::sigaddset(&signals, signal);
  }
  return Fd(checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

}  // namespace

Supervisor::Supervisor(const AttemptFolder& folder, Assignment& assignment, Sentinel& sentinel)
    : folder_(folder),
      assignment_(assignment),
      sentinel_(sentinel),
      node_(backendNode(assignment.manifest.adapter)),
      underScheduler_(isUnderScheduler(assignment.manifest)),
      signals_(listenForSignals(node_)),
      output_(loop_, folder, assignment,
              {.grown = [this] { share_.check(); },
               .lost = [this](std::string cause) { loseData(std::move(cause)); }}),
      share_(loop_, folder, assignment, [this](std::string cause) { loseData(std::move(cause)); }),
      limits_(assignment.manifest.limits),
      backendLimit_(backendRunLimit(node_)),
      started_(steadyNow()),
      runTimeLeft_(limits_.runTime),
      watch_(loop_, folder, assignment,
             [this](EndReason reason, int signal) { terminate(reason, signal); }) {}

RunStatus Supervisor::run() {
  startCommand();
  loop_.watch(signals_.get(), EPOLLIN, [this] { readSignals(); });
  startRunLimit();
  followRequest();
  while (!treeEnded_ || startUp_ || lateSignal_.running()) loop_.runOnce();
  escalation_.cancel();
  runLimit_.cancel();
  warning_.cancel();
  // Only a job that ended by itself waits for room for its last output. A killed one ends at once.
  while (!output_.finish() && result_.reason == EndReason::None) loop_.runOnce();
  share_.check();

  return {.start = status_.start, .result = resultSoFar()};
}

Millis Supervisor::timeRun() const {
  return limits_.runTime - runTimeLeft_ + (status_.suspended ? Millis(0) : steadyNow() - resumed_);
}

RunResult Supervisor::resultSoFar() {
  watch_.account(result_);
  result_.time = wallNow();
  return result_;
}

void Supervisor::startCommand() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  const JobDetails& details = assignment_.manifest.details;
  if (details.interaction != Interaction::None) console_.emplace(loop_, folder_, details, output_);
  const auto startSentinel = [this] {
    sentinel_.start(output_.pipeOf(Part::Output), output_.pipeOf(Part::Error));
  };
  if (underScheduler_) startSentinel();
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  if (details.setup.bindsToCpus)
    binding_.emplace(
        allocationOf(assignment_.manifest, variablesOf(ownEnvironment())).front().tasks);
  const std::string runner = processName(::getpid());
  command_ = checked(::fork(), "fork");
  // Both set the group, since either may run first. With a terminal it comes with the session,
  // which a group's leader could not start.
  if (details.interaction != Interaction::Terminal) ::setpgid(command_, command_);
  if (command_ == 0) {
    sentinel_.leave();
    markAsProcessOf(runner);
    watch_.enterJob();
    [&]() noexcept {
      becomeCommand(folder_, assignment_, theirs.get(), output_, console_, binding_);
    }();
  }

  tree_.emplace(command_);
  status_.start = plannedStart(assignment_.manifest, command_);
  startUp_ = std::make_unique<FrameChannel>(
      loop_, std::move(ours), bounds::kMiB,
      FrameChannel::Handlers{.received = [this](std::string_view bytes) { hearFromCommand(bytes); },
                             .closed = [this](const std::string&) { startUp_.reset(); }});
  dropSpentContent();
  // On the gateway's machine a helper also cleans up after a dead runner, so the sentinel can start
  // late, and short jobs avoid its cost.
  if (!underScheduler_) sentinelDue_.start(kShortJob, startSentinel);
}

// Frees a large script and environment once the command has them, since a host may run hundreds of
// elements of one array.
void Supervisor::dropSpentContent() {
  if (assignment_.script.size() + assignment_.environment.size() < bounds::kMiB) return;
  assignment_.script.resize(std::min(assignment_.script.size(), kQuotedScriptBytes + 1));
  assignment_.script.shrink_to_fit();
  if (assignment_.manifest.details.postExec.empty()) std::string().swap(assignment_.environment);
  ::malloc_trim(0);
}

// Whatever its exit code, the job has failed, and more work could only add to what is lost.
void Supervisor::loseData(std::string cause) {
  output_.abandon();
  if (result_.reason == EndReason::None) {
    result_.reason = EndReason::Data;
    result_.message = std::move(cause);
  }
  if (!treeEnded_) terminate(EndReason::Data, SIGKILL);
}

void Supervisor::hearFromCommand(std::string_view message) {
  auto news = decode<RunStatus>(message);
  status_.start = std::move(news.start);
  if (!news.result) {
    publishStatus();
  } else if (result_.reason == EndReason::None) {
    result_.reason = news.result->reason;
    result_.message = std::move(news.result->message);
  }
}

void Supervisor::readSignals() {
  signalfd_siginfo received{};
  while (::read(signals_.get(), &received, sizeof received) > 0) {
    const auto signal = static_cast<int>(received.ssi_signo);
    discountBackendSuspension(signal);
    // Reaping comes first, so that a job that has just ended by itself is not reported as killed.
    reapChildren();
    if (signal == kWakeSignal) followRequest();
    const SignalMeaning meaning = node_.meaningOf(signal);
    if (meaning == SignalMeaning::Suspend) {
      ::raise(SIGSTOP);  // The StopFollower then stops the job.
    } else if (meaning != SignalMeaning::None) {
      hearFromOutside(meaning);
    }
  }
}

// A scheduler may announce its own run limit in the same way as any other kill, so the time tells
// the two apart.
void Supervisor::hearFromOutside(SignalMeaning meaning) {
  const bool onlyWarns = meaning == SignalMeaning::RunLimitWarning;
  const bool timeIsUp = isBackendLimitNear();
  if (onlyWarns && !timeIsUp) return;
  const EndReason reason = timeIsUp ? EndReason::RunLimit : EndReason::ExternalSignal;
  if (lateSignal_.running() && result_.reason == EndReason::None) result_.reason = reason;
  lateSignal_.cancel();
  if (underScheduler_) followRequest();  // The gateway may have asked for this kill.
  terminate(reason, onlyWarns ? SIGUSR2 : SIGTERM);
  if (underScheduler_ && !onlyWarns) writeProvisionalResult();
}

// Time suspended by `bstop` counts, as it does for the back end.
bool Supervisor::isBackendLimitNear() const {
  const Millis limit = limits_.runTime > Seconds(0) ? limits_.runTime : backendLimit_;
  return underScheduler_ && limit > Millis(0) &&
         steadyNow() - started_ >= limit - std::min(limit / kHeadStartsPerLimit, kLongestHeadStart);
}

// The back end's SIGKILL may reach the runner before the job has ended. The gateway then takes this
// for the result.
void Supervisor::writeProvisionalResult() try {
  output_.flush();
  RunResult result = resultSoFar();
  if (!std::exchange(result.hasExitCode, true)) result.exitCode = kSignalExitBase + SIGKILL;
  folder_.writeEnded({.start = status_.start, .result = result});
} catch (const std::system_error&) {
  // The final result may still be written later.
}

void Supervisor::reapChildren() {
  const bool wasRunning = !result_.hasExitCode;
  int status = 0;
  pid_t child = 0;
  while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (child != command_ || result_.hasExitCode) continue;
    result_.hasExitCode = true;
    result_.exitCode = exitCodeOf(status);
    result_.endingSignal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    const bool suspect =
        (result_.exitCode > kSignalExitBase && result_.exitCode < kSignalExitBase + NSIG) ||
        isBackendLimitNear();
    if (underScheduler_ && result_.reason == EndReason::None) {
      lateSignal_.start(suspect ? kSignalSpread : Millis(0), [] {});
    }
  }
  if (child < 0) {
    treeEnded_ = true;
  } else if (wasRunning && result_.hasExitCode) {
    endLeftovers();
  }
}

void Supervisor::followRequest() try {
  discountBackendSuspension();
  if (underScheduler_) requestPoll_.start(kRequestPoll, [this] { followRequest(); });
  const RunRequest request = freshRequest(folder_);
  raiseRunLimit(request.runLimit);
  if (request.intent == Intent::Kill) {
    terminate(request.killedBy == EndReason::None ? EndReason::Owner : request.killedBy,
              std::ranges::count(request.signals, SIGKILL) > 0 ? SIGKILL : SIGINT);
  } else {
    // A back end that resumes the job continues all of it, also if `bstop` had stopped it.
    if (underScheduler_ && status_.suspended) tree_->signal(SIGSTOP);
    setSuspended(request.intent == Intent::Stop);
  }
  while (signalsSent_ < request.signals.size()) sendSignal(request.signals[signalsSent_++]);
} catch (const std::system_error&) {
  requestPoll_.start(kRetryTime, [this] { followRequest(); });
}

void Supervisor::setSuspended(bool suspended) {
  if (suspended == status_.suspended) return;
  if (suspended && (lastEndingSignal_ != 0 || result_.hasExitCode)) return;
  tree_->signal(suspended ? SIGSTOP : SIGCONT);
  status_.suspended = suspended;
  if (suspended) {
    runTimeLeft_ -= steadyNow() - resumed_;
    runLimit_.cancel();
  } else {
    startRunLimit();
  }
  publishStatus();
}

// Keeps the time for which the back end suspended the job from counting against its run limit. The
// runner is stopped too, so it detects that only as a late poll together with a SIGCONT.
void Supervisor::discountBackendSuspension(int signalRead) {
  if (!underScheduler_) return;
  const SteadyTime now = steadyNow();
  const Millis gap = now - std::exchange(lastAwake_, now);
  if (gap <= kLongestPollGap || (signalRead != SIGCONT && !isPending(SIGCONT))) return;
  started_ += gap;
  resumed_ = std::min(resumed_ + gap, now);
}

// The timer that is running finds the added time when it fires.
void Supervisor::raiseRunLimit(Seconds limit) {
  if (limits_.runTime == Seconds(0) || limit <= limits_.runTime) return;
  runTimeLeft_ += limit - limits_.runTime;
  limits_.runTime = limit;
}

void Supervisor::startRunLimit() {
  resumed_ = steadyNow();
  warnWhenDue();
  if (limits_.runTime == Seconds(0)) return;
  runLimit_.start(runTimeLeft_, [this] {
    followRequest();  // The limit may have been raised this very moment.
    if (status_.suspended) return;
    warnWhenDue();
    runTimeLeft_ -= steadyNow() - resumed_;
    if (runTimeLeft_ > Millis(0)) return startRunLimit();
    terminate(EndReason::RunLimit, SIGUSR2);
  });
}

// Resuming a suspended job calls this again. A limit that was raised is found when the timer fires.
void Supervisor::warnWhenDue() {
  const WarningSignal& warning = assignment_.manifest.details.setup.warning;
  const bool hasOwnLimit = limits_.runTime > Seconds(0);
  const Millis limit = hasOwnLimit ? limits_.runTime : backendLimit_;
  if (!warning.isSet() || limit == Millis(0) || warned_ || status_.suspended ||
      result_.hasExitCode || lastEndingSignal_ != 0)
    return;
  const Millis due = std::max(limit - *warning.lead, std::min(limit / 2, kTimeToSetHandler));
  Millis wait = due - (hasOwnLimit ? timeRun() : steadyNow() - started_);
  // Until the command has started, the signal would end its preparation.
  if (startUp_) wait = std::max(wait, kKillRepeat);
  if (wait > Millis(0)) return warning_.start(wait, [this] { warnWhenDue(); });
  warned_ = true;
  // Slurm spares the batch script, which the signal would usually end.
  const SignalReach usual =
      assignment_.manifest.spec.fromSlurm ? SignalReach::Steps : SignalReach::AllProcesses;
  sendSignal(withReach(warning.signal, warning.firstProcessOnly ? SignalReach::Script : usual));
}

void Supervisor::sendSignal(std::int32_t signalWithReach) const {
  const int signal = withoutReach(signalWithReach);
  if (reachOf(signalWithReach) == SignalReach::Script) return tree_->signalFirst(signal);
  reachOf(signalWithReach) == SignalReach::Steps ? signalSteps(signal) : tree_->signal(signal);
}

// A second call changes nothing, unless it cuts short the wait after a warning, or is for SIGKILL.
void Supervisor::terminate(EndReason reason, int firstSignal) {
  if (!result_.hasExitCode && result_.reason == EndReason::None) result_.reason = reason;
  // Scripts for Slurm clean up on SIGTERM, and would die of the signals that LSF sends before it.
  if (assignment_.manifest.spec.fromSlurm && firstSignal != SIGKILL) firstSignal = SIGTERM;
  const bool waiting = lastEndingSignal_ == 0 || lastEndingSignal_ == SIGUSR2 ||
                       (lastEndingSignal_ == SIGXCPU && !isWarning(firstSignal));
  if (firstSignal != lastEndingSignal_ && (waiting || firstSignal == SIGKILL))
    escalate(firstSignal);
}

void Supervisor::escalate(int signal) {
  lastEndingSignal_ = signal;
  tree_->signal(signal);
  // A stopped process acts on no other signal, whoever stopped it.
  if (signal != SIGKILL) tree_->signal(SIGCONT);
  if (std::exchange(status_.suspended, false)) publishStatus();

  const Millis interval = assignment_.manifest.terminateInterval;
  if (signal == SIGUSR2) escalateAfter(kRunLimitGrace, SIGINT);
  if (signal == SIGXCPU) escalateAfter(interval, SIGINT);
  if (signal == SIGINT) escalateAfter(interval, SIGTERM);
  if (signal == SIGTERM) escalateAfter(interval, SIGKILL);
  if (signal != SIGKILL) return;
  escalateAfter(kKillRepeat, SIGKILL);
  // What outlasts SIGKILL is stuck in the kernel or belongs to another user.
  if (!lastWait_.running()) {
    lastWait_.start(assignment_.patience, [this] {
      treeEnded_ = true;
      startUp_.reset();
    });
  }
}

void Supervisor::escalateAfter(Millis delay, int signal) {
  escalation_.start(delay, [this, signal] { escalate(signal); });
}

void Supervisor::endLeftovers() {
  runLimit_.cancel();
  if (lastEndingSignal_ == 0) {
    escalateAfter(kLeftoverGrace, SIGTERM);
  } else if (lastEndingSignal_ == SIGINT || isWarning(lastEndingSignal_)) {
    // Those that are cleaning up keep their time. A shell's background commands ignore SIGINT.
    ProcessTree::signalUnlessHandling(SIGTERM, lastEndingSignal_);
    escalateAfter(assignment_.manifest.terminateInterval, SIGTERM);
  } else if (lastEndingSignal_ == SIGTERM) {
    // A shell blocks signals while it starts a command, which then misses them.
    ProcessTree::signalUnlessHandling(SIGTERM, SIGTERM);
  }
}

// Trouble with the spool must not end the job.
void Supervisor::publishStatus() try {
  folder_.writeStatus(status_);
} catch (const std::system_error&) {
  statusRetry_.start(kRetryTime, [this] { publishStatus(); });
}

}  // namespace ferry
