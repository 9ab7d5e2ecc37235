// Finds the jobs that a command's filters mean, where the gateway's own filter is not enough.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/commands/client.h"
#include "schema/client.h"

namespace ferry {

// Takes the index list off a name such as `sim[1-5]`. Empty, and the name stays, if it has none.
std::vector<IndexRange> takeIndexes(std::string& name);

// Like Client::forEachJob, but the filter's name may have an index list. With `wholeArrays`, an
// array comes whole only if the name means all of it, and the filter's states are those of any
// element.
void forEachMatch(Client& client, ListJobs request,
                  const std::function<void(const JobView&)>& visit);

enum class Take : std::uint8_t {
  All,
  Latest,  // The job that was submitted last, or those of its elements that match.
};

// For commands that act on jobs: a job group does not include those below it.
std::vector<JobRef> findMatches(Client& client, const ListJobs& request, Take take);

}  // namespace ferry
