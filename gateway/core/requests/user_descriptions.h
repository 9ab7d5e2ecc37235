// The answers to `busers` and `bugroup`. Each group and each limit is expanded once, so the work
// follows the size of the configuration, and not users times groups.
#pragma once

#include <string>
#include <vector>

#include "gateway/core/state/job_counts.h"
#include "schema/status.h"

namespace ferry {

// The names of the queues that take the jobs of a user, of each member of a group, or of `all`.
std::vector<std::string> queuesOpenTo(const Rules& rules, const std::string& name);

GroupList describeGroups(const Rules& rules);
// `wanted` has users, groups or `all`. If it is empty, the caller is described.
UserList describeUsers(const Rules& rules, const JobCounts& counts, const std::string& caller,
                       const std::vector<std::string>& wanted);

}  // namespace ferry
