// The ends of a run after which its job is tried again.
#pragma once

#include "schema/attempt.h"

namespace ferry {

// LSB_EXIT_PRE_ABORT: a pre-execution command that exits with this ends its job.
inline constexpr std::int32_t kPreExecAbortCode = 99;

// True if -E failed, or the command exited by itself with a code of -Q. A job that is out of tries
// is held, not ended, so a runner can tell this as well as the origin.
bool callsForRetry(const JobDetails& details, const RunResult& result);

}  // namespace ferry
