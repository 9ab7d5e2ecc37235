// What the runs of a job have used. A job that is requeued or rerun is charged for each.
#pragma once

#include <vector>

#include "schema/job_view.h"

namespace ferry {

// Adds the run of that placement, if it started, to a job's runs.
void addRun(std::vector<RunUse>& runs, const JobClass& jobClass, const Placement& placement,
            const RunResult& result);

// All runs of a job that has ended, oldest first.
std::vector<RunUse> runsOf(const JobView& job);

// The memory that the job's `rusage` reserves over all hosts of that run, if it has any.
std::optional<double> requestedMegabytes(const JobClass& jobClass, const RunStart& start);

// Times are added up, and the memory is the highest.
RunUse totalOf(const std::vector<RunUse>& runs);

}  // namespace ferry
