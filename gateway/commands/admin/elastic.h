// Implements `ferry elastic`.
#pragma once

#include <string>

namespace ferry {

// Prints the lines for slurm.conf. Given a file, it writes them there instead, and makes the
// running Slurm reread its configuration. Returns the exit code.
int runElastic(const std::string& file);

}  // namespace ferry
