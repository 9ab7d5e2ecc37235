#include "cluster_adapter/runner/post_exec.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <system_error>

#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/processes/job_mark.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/runner.h"
#include "platform/host.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

constexpr int kKilledExit = kSignalExitBase + SIGKILL;
constexpr timespec kLongestWait{.tv_sec = 0, .tv_nsec = 250'000'000};

// The first signal of the kill that the gateway has asked for, or 0.
int requestedKill(const AttemptFolder& folder) try {
  const RunRequest request = freshRequest(folder);
  if (request.intent != Intent::Kill) return 0;
  return std::ranges::count(request.signals, SIGKILL) > 0 ? SIGKILL : SIGTERM;
} catch (const std::system_error&) {
  return 0;  // It is read again soon.
}

Seconds raisedLimit(const AttemptFolder& folder) try {
  return folder.request().runLimit;
} catch (const std::system_error&) {
  return {};
}

// Its processes get SIGTERM when their time is up, and SIGKILL one interval later.
class PostExec {
 public:
  PostExec(const AttemptFolder& folder, const Assignment& assignment, const RunStatus& ended,
           Millis timeRun)
      : folder_(folder),
        assignment_(assignment),
        interval_(assignment.manifest.terminateInterval),
        followsKill_(ended.result.value().reason != EndReason::None),
        command_(start(ended)),
        tree_(command_) {
    const Millis limit = std::max(assignment.manifest.limits.runTime, raisedLimit(folder));
    const Millis least = std::max(interval_, kLeftoverGrace);
    if (followsKill_) endAfter(least);
    if (limit > Millis(0)) endAfter(std::max(limit - timeRun, least));
  }

  int await() {
    while (reapChildren()) {
      const SteadyTime now = steadyNow();
      if (killAt_ && now >= *killAt_) {
        // What outlasts SIGKILL is stuck in the kernel or belongs to another user.
        if (now >= *killAt_ + assignment_.patience) break;
        tree_.signal(SIGKILL);
      } else if (!killAt_ && now >= endAt_) {
        tree_.signal(SIGTERM);
        tree_.signal(SIGCONT);
        killAt_ = now + interval_;
      }
      listen();
    }
    return exitCode_;
  }

 private:
  [[nodiscard]] pid_t start(const RunStatus& ended) const {
    const std::string runner = processName(::getpid());
    const pid_t child = checked(::fork(), "fork");
    // Both set the group, since either may run first.
    ::setpgid(child, child);
    if (child != 0) return child;
    markAsProcessOf(runner);
    becomePostExec(folder_, assignment_, ended);
  }

  void endAfter(Millis delay) { endAt_ = std::min(endAt_, steadyNow() + delay); }

  // False once there are none.
  bool reapChildren() {
    int status = 0;
    pid_t child = 0;
    while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != command_) continue;
      exitCode_ = exitCodeOf(status);
      endAfter(kLeftoverGrace);
    }
    return child == 0;
  }

  void listen() {
    sigset_t awaited{};
    ::sigemptyset(&awaited);
    for (const int signal : {SIGCHLD, kWakeSignal, SIGTERM, SIGINT}) ::sigaddset(&awaited, signal);
    const int signal = ::sigtimedwait(&awaited, nullptr, &kLongestWait);
    if (signal == SIGTERM || signal == SIGINT) endAfter({});
    if (signal != kWakeSignal && steadyNow() < nextPoll_) return;
    nextPoll_ = steadyNow() + kRequestPoll;
    const int kill = requestedKill(folder_);
    if (kill == SIGKILL) killAt_ = std::min(killAt_.value_or(SteadyTime::max()), steadyNow());
    // The request still holds the kill that ended the job, which must not end this command too.
    if (kill == SIGTERM && !followsKill_) endAfter({});
  }

  const AttemptFolder& folder_;
  const Assignment& assignment_;
  Millis interval_;
  bool followsKill_;
  pid_t command_;
  ProcessTree tree_;
  int exitCode_ = kKilledExit;
  SteadyTime endAt_ = SteadyTime::max();
  std::optional<SteadyTime> killAt_;
  SteadyTime nextPoll_;
};

}  // namespace

void runPostExec(const AttemptFolder& folder, const Assignment& assignment, Millis timeRun,
                 RunStatus& ended) {
  RunResult& result = ended.result.value();
  if (assignment.manifest.details.postExec.empty() || !commandWasStarted(result.reason)) return;
  result.postExecCode = kKilledExit;
  if (requestedKill(folder) == SIGKILL) return;
  try {
    // If the runner is killed from here on, the job still has its true result.
    folder.writeEnded(ended);
    result.postExecCode = PostExec(folder, assignment, ended, timeRun).await();
  } catch (const std::system_error&) {
    result.postExecCode = kCannotRunExit;
  }
}

}  // namespace ferry
