// Tells the peers that have run a job what has become of it, since jobs there may depend on it.
#pragma once

#include <string>

#include "gateway/core/origin/job_table.h"
#include "gateway/core/peers/message_router.h"

namespace ferry {

// Its state is Unset unless the job is known, and is of that epoch.
Conclusion conclusionOf(const JobTable& jobs, JobKey key, Epoch epoch);

// Sends the conclusion by itself, to a peer that has been sent the Release of that attempt.
void sendConclusion(MessageRouter& router, const std::string& peer, AttemptKey attempt,
                    const Conclusion& conclusion);

// Does that for each peer from which the ended job was requeued.
void tellEarlierExecutors(const Config& config, MessageRouter& router, const JobView& ended);

}  // namespace ferry
