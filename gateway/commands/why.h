#pragma once

#include <string>

#include "schema/job.h"

namespace ferry {

// `ferry why`: the scheduler's verdict for each cluster that might take a waiting job, or else
// where the job runs or how it ended. Safe to print.
std::string explainJob(const JobView& job, WallTime now);

}  // namespace ferry
