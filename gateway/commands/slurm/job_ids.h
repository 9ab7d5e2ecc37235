// Finds the jobs that Slurm's ids name: `12`, `12_3`, `12_[1-5]`, `12_*`, or an element's own id.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gateway/commands/session.h"

namespace ferry {

struct NamedJob {
  JobView job;  // The job, or the array as a whole.
  // Ferry's indexes of the elements that are named, of those that exist. Empty: all of `job`.
  std::vector<IndexRange> indexes;
};

// Inside a job, its own ids name that job, also at a cluster that it was forwarded to. Returns
// nothing if there is no such job or element. Throws syntax::Error for text that is not an id.
std::optional<NamedJob> findSlurmJob(Session& session, std::string_view id);

}  // namespace ferry
