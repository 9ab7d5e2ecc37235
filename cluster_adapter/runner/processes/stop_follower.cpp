#include "cluster_adapter/runner/processes/stop_follower.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/processes/process_tree.h"

namespace ferry {
namespace {

constexpr int kLookMillis = 200;

[[noreturn]] void followStops(pid_t leader, int lifeline) {
  ::setsid();
  // Inherited descriptors are closed, since the scheduler and the leader's caller wait for the end
  // of their pipes.
  ::dup2(lifeline, STDIN_FILENO);
  ::closefrom(STDOUT_FILENO);
  bool stopped = false;
  for (pollfd end{.fd = STDIN_FILENO, .events = POLLIN}; ::poll(&end, 1, kLookMillis) <= 0;) {
    try {
      const std::optional<ProcessFacts> facts = processFacts(leader);
      if (!facts) break;
      if (facts->stopped == stopped) continue;
      ProcessTree::signalBelow(leader, facts->stopped ? SIGSTOP : SIGCONT);
      stopped = facts->stopped;
    } catch (const std::system_error&) {
      // After a shortage of descriptors or memory, the next look tries again.
    }
  }
  ::_exit(0);
}

}  // namespace

StopFollower::StopFollower() {
  const pid_t leader = ::getpid();
  Pipe ends = makePipe();
  const pid_t parent = checked(::fork(), "fork");
  if (parent == 0) {
    ends.writing = Fd();
    if (::fork() == 0) followStops(leader, ends.reading.get());
    ::_exit(0);
  }
  ::waitpid(parent, nullptr, 0);
  lifeline_ = std::move(ends.writing);
}

}  // namespace ferry
