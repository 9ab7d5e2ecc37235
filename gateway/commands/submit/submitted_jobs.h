// The jobs that a forwarded job has submitted at the cluster that runs it. Any other id that its
// script holds is probably its origin's, and names an unrelated job at this cluster.
#pragma once

#include <set>

#include "gateway/config/loader.h"
#include "schema/types.h"

namespace ferry {

// It does nothing outside a forwarded job, or if the job's folder in the spool cannot be written.
void noteSubmittedJob(const ClientConfig& config, JobId job);

std::set<JobId> submittedJobs(const ClientConfig& config);

}  // namespace ferry
