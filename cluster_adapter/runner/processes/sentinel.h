// A process that outlives a runner or an agent that is killed, to end what is left of its job.
#pragma once

#include <string_view>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// The runner program's argument that makes it a sentinel.
inline constexpr std::string_view kSentinelArgument = "--sentinel";

// The sentinel is in a session of its own and is no descendant of this process, so it escapes a
// back end's clean-up wherever one of the job's processes can. It exits when this object goes.
class Sentinel {
 public:
  explicit Sentinel(const AttemptFolder& folder) : folder_(folder) {}
  Sentinel(const Sentinel&) = delete;
  Sentinel& operator=(const Sentinel&) = delete;
  ~Sentinel();

  // If this process dies from now on, the sentinel kills those that have its mark, and saves what
  // waits in the job's pipes (-1: none). A failure to start it is no reason to end the job.
  // Under a scheduler, call it before this process becomes a subreaper. Later it gives this
  // process's parent a further child, after which Slurm looks for the job's end only every 100 ms.
  void start(int outputPipe = -1, int errorPipe = -1);
  // For a forked child, which must not keep the sentinel from noticing its owner's death.
  void leave() { socket_ = Fd(); }

 private:
  const AttemptFolder& folder_;
  Fd socket_;
};

void serveAsSentinel();

}  // namespace ferry
