// Jobs that go back to waiting by themselves: after a failed `bsub -E`, on a code of `bsub -Q`,
// or by the REQUEUE of EXTENDABLE_RUNLIMIT.
#pragma once

#include <optional>
#include <string>

#include "gateway/core/context.h"

namespace ferry {

// Whether the job is to run again for such a cause, and not on a person's word.
inline bool awaitsRetry(const Job& job) {
  return job.afterwards != Afterwards::End && job.killedBy == EndReason::None;
}

// Counts the failure, and gives the job a pause or, if it is out of tries, holds it. Returns the
// text of its Requeued event.
std::string prepareRetry(const Context& context, Job& job, const RunResult& result);

// For a job that waits out such a pause, or has been held so.
std::optional<Verdict> whyRetryWaits(const Context& context, const Job& job);

}  // namespace ferry
