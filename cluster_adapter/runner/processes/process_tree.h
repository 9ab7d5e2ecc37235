// Finds and signals all the processes of a job on this host.
#pragma once

#include <array>

#include "cluster_adapter/process.h"
#include "platform/child_process.h"
#include "platform/host.h"

namespace ferry {

inline constexpr int kCannotRunExit = 127;  // The shell's.
// How long a process such as `tee` may run on after the command that started it has ended.
inline constexpr Millis kLeftoverGrace = Seconds(1);

// The descendants of this process, which must be a subreaper: then no process leaves the tree by
// calling setsid or by outliving its parent.
class ProcessTree {
 public:
  // `group` is the process group that the job starts in. It is killed if this process dies.
  explicit ProcessTree(pid_t group) : group_(group), killOnExit_(group) {}

  // Each process gets the signal once. SIGSTOP and SIGKILL also reach those forked meanwhile.
  void signal(int number) const;

  // Only the job's first process gets it. That must not have been waited for.
  void signalFirst(int number) const;

  // Leaves alone those that have a handler for the signal `handled`, and their descendants.
  static void signalUnlessHandling(int number, int handled);

  // As signal(), for a tree that has no group of its own.
  static void signalMembers(int number);

  // The same, for the descendants of another process.
  static void signalBelow(pid_t root, int number);

  // A container's runtime would die of the signals that are meant for the job. So once processes of
  // a tree have called this, only those below them get any signal but SIGKILL, SIGSTOP and SIGCONT.
  static void becomeBoundary();

  // Parents come first.
  [[nodiscard]] static std::vector<ProcessFacts> members();
  [[nodiscard]] static std::vector<ProcessFacts> membersBelow(pid_t root);

 private:
  pid_t group_;
  KillOnExitGuard killOnExit_;
};

}  // namespace ferry
