// Finds the jobs that Slurm's ids name: `12`, `12_3`, `12_[1-5]`, `12_*`, or an element's own id.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/syntax/slurm/job_id_words.h"

namespace ferry {

struct NamedJob {
  JobView job;  // The job, or the array as a whole.
  // Ferry's indexes of the elements that are named, of those that exist. Empty: all of `job`.

  // One for each element that is named, or else the job's own.
  [[nodiscard]] std::vector<JobRef> refs() const;
  std::vector<IndexRange> indexes;
};

// Inside a job, its own ids name that job, also at a cluster that it was forwarded to. Returns
// nothing if there is no such job or element. Throws syntax::Error for text that is not an id.
std::optional<NamedJob> findSlurmJob(Session& session, std::string_view id);

// The same for many ids, whose steps it ignores. Of `request` it takes the reach, and whether views
// have details and verdicts.
std::vector<std::optional<NamedJob>> findSlurmJobs(Session& session,
                                                   std::span<const syntax::SlurmJobId> ids,
                                                   const ListJobs& request);

// The job or element in which this command runs, as this gateway names it. Its id is 0 outside
// jobs.
JobRef enclosingJob(const Session& session);

}  // namespace ferry
