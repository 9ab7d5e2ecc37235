// Has a job's processes stop and continue along with the process that the scheduler started.
#pragma once

#include "platform/fd.h"

namespace ferry {

// A scheduler may signal only the process groups that it knows of. The runner cannot catch a
// SIGSTOP to pass it on, so a process outside its tree and its session watches its state.
class StopFollower {
 public:
  // This process must not be a subreaper yet. Throws std::system_error.
  StopFollower();

 private:
  Fd lifeline_;  // The follower ends when this closes.
};

}  // namespace ferry
