// `ferry demo`: three clusters on loopback, driven by the real commands.
#pragma once

#include <string>

namespace ferry {

struct DemoOptions {
  std::string dir;  // New or empty, and kept. If not given, a temporary folder is used and removed.
  bool exitWhenDone = false;
  bool withSlurm = false;  // North hands its jobs to a real Slurm.
};

// Returns the exit code, or throws std::exception if a step does not do what the demo says of it.
int runDemo(const DemoOptions& options);

}  // namespace ferry
