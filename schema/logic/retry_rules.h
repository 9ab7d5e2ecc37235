// Decides whether the way in which a run ended calls for another run of its job.
#pragma once

#include "schema/attempt.h"

namespace ferry {

// LSB_EXIT_PRE_ABORT: a pre-execution command that exits with this ends its job.
inline constexpr std::int32_t kPreExecAbortCode = 99;

// True if -E failed, or if the command exited by itself with one of the codes of -Q. The number of
// earlier tries does not matter, because a job that has used them up is held and not ended. So the
// runner, which does not know that number, comes to the same answer as the origin.
bool callsForRetry(const JobDetails& details, const RunResult& result);

}  // namespace ferry
