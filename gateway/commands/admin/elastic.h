// `ferry elastic`, and the workers in `ferry status`.
#pragma once

#include <string>

#include "schema/client.h"

namespace ferry {

// Prints the lines for slurm.conf; or, given a file, writes them there and has a running Slurm
// follow.
int runElastic(const std::string& file);

// Empty if no cluster has a profile or a worker that sleeps.
std::string workerReport(const HostList& list);

}  // namespace ferry
