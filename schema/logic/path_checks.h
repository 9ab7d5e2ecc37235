// What can be told about a job's paths from their text alone.
#pragma once

#include "schema/job.h"

namespace ferry {

// Whether either name has a wildcard.
bool hasPattern(const FileCopy& copy);

// Whether its paths are absolute, and its real ones have no part that is empty, `.` or `..`.
bool isSoundWorkspace(const Workspace& workspace);

}  // namespace ferry
