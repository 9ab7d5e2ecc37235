// The answers to `busers` and `bugroup`. Each group and each limit is expanded once, so the work
// follows the size of the configuration, and not users times groups.
#pragma once

#include <string>
#include <vector>

#include "gateway/core/state/job_counts.h"
#include "schema/status.h"

namespace ferry {

GroupList describeGroups(const Rules& rules);
// `wanted` has users, groups or `all`. If it is empty, the caller is described.
UserList describeUsers(const Rules& rules, const JobCounts& counts, const std::string& caller,
                       const std::vector<std::string>& wanted);

}  // namespace ferry
