// Finds the folders that a job's output will go to, so that a client can check that the gateway
// shares them.
#pragma once

#include <set>
#include <string>

#include "schema/job.h"

namespace ferry {

// For each of a submission's -o and -e files, the nearest folder above it that exists on this host.
std::set<std::string> outputFolders(const JobDetails& details);

}  // namespace ferry
