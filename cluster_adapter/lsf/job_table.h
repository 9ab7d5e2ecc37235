// What `bjobs -w` prints, for an LSF whose JSON output does not work. A job's name is printed as it
// is, so a name with a newline can imitate the row of another user's job. It cannot hide one.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster_adapter/lsf/job_list.h"

namespace ferry::lsf {

// Returns the rows that have a tag or a known id, or nullopt if the output is no whole table.
std::optional<std::vector<JobRow>> tableRowsOf(const CommandOutcome& outcome,
                                               const KnownJobs& known);

// Removes the rows that may be imitations. Returns the users whose rows, all of which are removed
// too, must be read from a table of their own jobs.
std::set<std::string> removeDoubtfulRows(std::vector<JobRow>& rows, const KnownJobs& known);

}  // namespace ferry::lsf
