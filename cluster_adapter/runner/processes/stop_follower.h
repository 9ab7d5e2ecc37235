// Has a job's processes stop and continue along with the process that LSF started.
#pragma once

#include "platform/fd.h"

namespace ferry {

// LSF signals the process groups that it knows of, and learns of a new one only after a while. The
// runner cannot pass a SIGSTOP on, so a process outside its tree and its session watches its state.
class StopFollower {
 public:
  // This process must not be a subreaper yet. Throws std::system_error.
  StopFollower();

 private:
  Fd lifeline_;  // The follower ends when this closes.
};

}  // namespace ferry
