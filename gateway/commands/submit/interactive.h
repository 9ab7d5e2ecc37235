// What `bsub -I`, `-Ip` and `-Is` do once the job is submitted.
#pragma once

#include "gateway/config/loader.h"
#include "schema/job.h"

namespace ferry {

// Relays the job's input, output and signals, and returns the job once it has ended. If this
// process is told to end, or its output is closed, it has the job killed and then dies of that
// signal. Throws as a Client does.
JobView followInteractive(const ClientConfig& config, JobId job, const JobDetails& details);

}  // namespace ferry
