// Explains why a job waits, where it runs or how it ended, for `ferry why` and the status page.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

// Gives the scheduler's verdict for each cluster that might take a waiting job. For any other job
// it says where it runs or how it ended. The text is safe to print.
std::string explainJob(const JobView& job, WallTime now);

// Says how many of an array's elements are in each state.
std::string explainArray(const JobView& array);

// Groups the jobs by state and cause, and explains the first job of each of the first few groups.
// Set `areAll` if `jobs` is not just a sample; the other jobs of each group are then counted.
std::string explainAlike(std::span<const JobView> jobs, bool areAll, WallTime now);

using JobLookUp = std::function<std::vector<JobView>(const ListJobs&)>;

ListJobs queryToExplain(std::vector<JobRef> jobs);
// Returns the whole explanation of the jobs that queryToExplain() found, of which there must be at
// least one. For an array, it uses `lookUp` to fetch a sample of the elements.
std::string explainFound(std::span<const JobView> jobs, const JobLookUp& lookUp, WallTime now);

}  // namespace ferry
