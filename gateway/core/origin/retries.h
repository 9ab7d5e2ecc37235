// Jobs that go back to waiting by themselves: after a failed `bsub -E`, on a code of `bsub -Q`,
// or by the REQUEUE of EXTENDABLE_RUNLIMIT.
#pragma once

#include <string>

#include "gateway/core/state/context.h"
#include "schema/records.h"

namespace ferry {

// Whether the job is to run again for such a cause, and not because a person asked.
inline bool awaitsRetry(const Job& job) {
  return job.afterwards != AfterKill::End && job.killedBy == EndReason::None;
}

// Counts the failure, and gives the job a pause or, if it is out of tries, holds it. Returns the
// text of its Requeued event.
std::string prepareRetry(const Context& context, Job& job, const RunResult& result);

}  // namespace ferry
