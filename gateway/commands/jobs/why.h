// Implements `ferry why`, which explains why a job waits, where it runs or how it ended.
#pragma once

#include <string>

namespace ferry {

// Returns the exit code. Throws std::exception if the job is not found.
int runWhy(const std::string& id);

}  // namespace ferry
