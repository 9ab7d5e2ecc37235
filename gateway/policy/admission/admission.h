// Whether a submission is accepted, and with which job class.
#pragma once

#include <variant>

#include "gateway/policy/placement/placement.h"
#include "schema/client.h"

namespace ferry {

// The first queue that accepts the job decides its job class. If none does, the failure is the last
// queue's, unless a queue was only at its limit of pending jobs, which is worth a retry. A job that
// is being changed may stay in its `presentQueue` even if that is closed.
std::variant<JobClass, Failure> admit(const PlacementInputs& inputs, const Account& user,
                                      const Submit& submit, std::string_view presentQueue = {});

// What is malformed or past a bound in a job's description, or empty. A client or a peer may
// have made it.
std::string findFault(const JobSpec& spec, const JobDetails& details);

bool isRerunnable(const Submit& submit, const QueueConfig& queue);

}  // namespace ferry
