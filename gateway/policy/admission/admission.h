// Whether a submission is accepted, and with which job class.
#pragma once

#include <variant>

#include "gateway/policy/placement/placement.h"
#include "schema/client.h"

namespace ferry {

// Returns the job's class in the first of its queues that accepts it. If none does, the failure is
// that of the last queue, unless some queue was only at its limit of pending jobs, since the client
// can retry that. A job that is being changed may stay in its `presentQueue` even if that is
// closed.
std::variant<JobClass, Failure> admit(const PlacementInputs& inputs, const Account& user,
                                      const Submit& submit, std::string_view presentQueue = {});

// Returns a message about what is malformed or past a bound in a job's description, or an empty
// string. The description may come straight from a client or a peer.
std::string findFault(const JobSpec& spec, const JobDetails& details);

bool isRerunnable(const Submit& submit, const QueueConfig& queue);

}  // namespace ferry
