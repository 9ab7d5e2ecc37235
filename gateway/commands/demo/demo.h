// Implements `ferry demo`, which runs three clusters on loopback and drives them with the real
// commands.
#pragma once

#include <string>

namespace ferry {

struct DemoOptions {
  // A new or empty folder, which is kept afterwards. If none is given, a temporary folder is used
  // and removed.
  std::string dir;
  bool exitWhenDone = false;
  bool withSlurm = false;  // North hands its jobs to a real Slurm.
};

// Returns the exit code, or throws std::exception if a step does not do what the demo says of it.
int runDemo(const DemoOptions& options);

}  // namespace ferry
