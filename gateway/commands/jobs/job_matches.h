// Finds the jobs that a command's filters mean, where the gateway's own filter is not enough.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/client/client.h"
#include "schema/client.h"

namespace ferry {

// Removes the index list from a name such as `sim[1-5]`, and returns it. If the name has none, it
// is left unchanged and the result is empty.
std::vector<IndexRange> takeIndexes(std::string& name);

// Works like Client::forEachJob, but the filter's name may have an index list. With `wholeArrays`,
// an array is visited as a whole only if the name covers all of its elements, and it passes the
// filter's states if any element does.
void forEachMatch(Client& client, ListJobs request,
                  const std::function<void(const JobView&)>& visit);

enum class WhichMatches : std::uint8_t {
  All,
  Latest,  // The job that was submitted last, or those of its elements that match.
};

// Returns the matching jobs for a command that acts on them. Unlike in a listing, a job group does
// not include the groups below it.
std::vector<JobRef> findMatches(Client& client, const ListJobs& request, WhichMatches take);

}  // namespace ferry
