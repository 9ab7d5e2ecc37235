#include "cluster_adapter/runner/parallel/children.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/runner/limits/process_limits.h"
#include "platform/spawn.h"

namespace ferry {

Children::Children() {
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  std::signal(SIGCHLD, SIG_DFL);
  ::sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    ::sigaddset(&awaited_, signal);
  }
  ::sigprocmask(SIG_BLOCK, &awaited_, &blockedBefore_);
  // Each task's KillOnExitGuard takes two descriptors, so the limit on them is raised.
  checked(::getrlimit(RLIMIT_NOFILE, &filesBefore_), "getrlimit");
  const rlimit most{filesBefore_.rlim_max, filesBefore_.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &most);
}

pid_t Children::start(std::vector<std::string> words, const Variables& variables, bool withInput,
                      const std::function<void()>& prepare) {
  if (const pid_t child = checked(::fork(), "fork"); child > 0) {
    running_.insert(child);
    return child;
  }
  try {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    ::sigprocmask(SIG_SETMASK, &blockedBefore_, nullptr);
    if (!withInput) dropInput();
    ::setrlimit(RLIMIT_NOFILE, &filesBefore_);
    prepare();
    std::vector<std::string> entries = entriesOf(variables);
    std::vector<char*> environment = nullTerminated(entries);
    environ = environment.data();
    checked(::execvp(words.front().c_str(), nullTerminated(words).data()), words.front());
  } catch (const std::exception& error) {
    fmt::print(stderr, "blaunch: {}\n", error.what());
  }
  ::_exit(kCannotRunExit);
}

void Children::startTasks(const LaunchOrder& order, std::string_view host,
                          const JobManifest& manifest) {
  Variables variables = order.variables;
  for (std::size_t task = 0; task < order.hosts.size(); ++task) {
    if (!host.empty() && order.hosts[task] != host) continue;
    variables["LSF_PM_TASKID"] = std::to_string(task + 1);
    // The task waits for this pipe to close, so that it never runs without its KillOnExitGuard.
    Pipe gate = makePipe();
    // Both set the group, since either may run first.
    const pid_t child = start(order.words, variables, task == 0, [&] {
      ::setpgid(0, 0);
      gate.writing = Fd();
      char none = 0;
      checked(static_cast<int>(::read(gate.reading.get(), &none, 1)), "read");
      limitEachProcess(manifest);
    });
    ::setpgid(child, child);
    killGuards_.try_emplace(child, child);
  }
}

std::optional<siginfo_t> Children::wait(Millis time) {
  const Seconds whole = std::chrono::floor<Seconds>(time);
  const timespec timeout{whole.count(), std::chrono::nanoseconds(time - whole).count()};
  siginfo_t received{};
  const int signal = ::sigtimedwait(&awaited_, &received, &timeout);
  int status = 0;
  pid_t child = 0;
  while ((child = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (const auto guard = killGuards_.extract(child)) guard.mapped().disarm();
    if (running_.erase(child) > 0) exitCode_ = std::max(exitCode_, exitCodeOf(status));
  }
  hasDescendants_ = child == 0;
  return signal > 0 && signal != SIGCHLD ? std::optional(received) : std::nullopt;
}

void dropInput() { checked(::dup2(openFile("/dev/null", O_RDONLY).get(), STDIN_FILENO), "dup2"); }

}  // namespace ferry
