// Why a job waits, where it runs or how it ended, for `ferry why` and the status page.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

// `ferry why`: the scheduler's verdict for each cluster that might take a waiting job, or else
// where the job runs or how it ended. Safe to print.
std::string explainJob(const JobView& job, WallTime now);

// The counts of a whole array.
std::string explainArray(const JobView& array);

// Explains the first of each kind, and at most a few kinds. With `areAll`, counts the others.
std::string explainAlike(std::span<const JobView> jobs, bool areAll, WallTime now);

using JobLookUp = std::function<std::vector<JobView>(const ListJobs&)>;

ListJobs queryToExplain(std::vector<JobRef> jobs);
// The whole answer, for what that query has found, which is at least one job.
std::string explainFound(std::span<const JobView> jobs, const JobLookUp& lookUp, WallTime now);

}  // namespace ferry
