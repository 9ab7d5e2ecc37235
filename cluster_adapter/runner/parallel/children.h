// The processes that `blaunch` and its agents start and wait for.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <map>
#include <set>

#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/processes/process_tree.h"

namespace ferry {

// Makes this process a subreaper, and blocks the signals that would end it before its children.
// They get SIGTERM if it dies all the same.
class Children {
 public:
  Children();

  // The program is sought on the PATH of `variables`. One that cannot be started says why and exits
  // with 127. `prepare` runs in the new process. Throws std::system_error.
  pid_t start(std::vector<std::string> words, const Variables& variables, bool withInput,
              const std::function<void()>& prepare);

  // Starts an order's tasks on one host, or all of them if `host` is empty. The order's first task
  // has the standard input. Each has a process group of its own, which is killed if this process
  // dies before the task.
  void startTasks(const LaunchOrder& order, std::string_view host, const JobManifest& manifest);

  // Returns when a child ends, a signal comes or the time is up; with the signal, unless it is
  // SIGCHLD.
  std::optional<siginfo_t> wait(Millis time);

  [[nodiscard]] bool running() const { return !running_.empty(); }
  // Whether any descendant, including an orphan, was alive at the last wait().
  [[nodiscard]] bool hasDescendants() const { return hasDescendants_; }
  // The highest of those that have ended; 128 plus the signal, if one ended it.
  [[nodiscard]] int exitCode() const { return exitCode_; }

 private:
  sigset_t awaited_{};
  sigset_t blockedBefore_{};
  rlimit filesBefore_{};
  std::set<pid_t> running_;
  std::map<pid_t, KillOnExitGuard> killGuards_;
  bool hasDescendants_ = true;
  int exitCode_ = 0;
};

// Makes /dev/null this process's standard input.
void dropInput();

}  // namespace ferry
