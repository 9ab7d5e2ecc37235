// Implements `ferry elastic`, and the table of elastic workers in `ferry status`.
#pragma once

#include <string>

#include "schema/client.h"

namespace ferry {

// Prints the lines for slurm.conf. Given a file, it writes them there instead, and makes the
// running Slurm reread its configuration. Returns the exit code.
int runElastic(const std::string& file);

// Returns an empty text if no cluster has a profile, or a worker that is asleep or booting.
std::string workerReport(const HostList& list);

}  // namespace ferry
