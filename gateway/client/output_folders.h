#pragma once

#include <set>
#include <string>

#include "schema/job.h"

namespace ferry {

// For each of a submission's -o and -e files, the nearest folder above it that exists on this host.
std::set<std::string> outputFolders(const JobDetails& details);

}  // namespace ferry
