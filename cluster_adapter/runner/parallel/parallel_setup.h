// What a job needs in order to start tasks: `blaunch`, and MPI launchers that use it.
#pragma once

#include "cluster_adapter/runner/backend_node.h"

namespace ferry {

inline constexpr std::string_view kBlaunchName = "blaunch";

// Makes Ferry's `blaunch` the one on the PATH and in LSF_BINDIR, through a link in the attempt's
// folder if this host has no other. Throws std::system_error.
void offerBlaunch(const AttemptFolder& folder, Variables& variables);

// Tells Open MPI and MPICH the job's hosts and how to reach them, unless the user has.
void steerMpi(MpiSteering steering, const Allocation& allocation, Variables& variables);

// Removes the variables that steerMpi() set, which a job inherits if another job submitted it.
void forgetMpiSteering(Variables& submitted);

// Open MPI names its shared memory after the machine, so nodes that share a machine would use each
// other's. While this lives, a node whose name is not its machine's has a folder of its own for
// that.
class NodeSharedMemory {
 public:
  NodeSharedMemory(const std::string& node, Variables& variables);
  NodeSharedMemory(const NodeSharedMemory&) = delete;
  NodeSharedMemory& operator=(const NodeSharedMemory&) = delete;
  ~NodeSharedMemory();

 private:
  std::string folder_;
};

// Throws std::system_error.
std::string runnerProgram();

// On the gateway's own machine, the program's folder may be closed to the job's user. Then this is
// a path to it that holds for as long as `runner`, a process of this program, lives.
std::string runnerProgramFor(pid_t runner);

}  // namespace ferry
