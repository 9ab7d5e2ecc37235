// All the processes of a job.
#pragma once

#include <array>

#include "cluster_adapter/process.h"

namespace ferry {

inline constexpr int kSignalExitBase = 128;

// From a status of waitpid(), as a shell gives it.
int exitCodeOf(int waitStatus);

// The descendants of this process, which must be a subreaper: then no process leaves the tree by
// calling setsid or by outliving its parent.
class ProcessTree {
 public:
  // `group` is the process group that the job starts in. The kernel kills that group when this
  // object goes, even if that is because this process is killed.
  explicit ProcessTree(pid_t group);

  // Each process gets the signal once. SIGSTOP and SIGKILL also reach those forked meanwhile.
  void signal(int number) const;

  // Leaves alone those that have a handler for the signal `handled`, and their descendants.
  static void signalUnlessHandling(int number, int handled);

  // As signal(), for a tree that has no group of its own.
  static void signalMembers(int number);

  // Parents come first.
  [[nodiscard]] static std::vector<ProcessFacts> members();

 private:
  pid_t group_;
  std::array<Fd, 2> tripwire_;
};

}  // namespace ferry
