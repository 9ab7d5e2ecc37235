// Checks the resources of a job that a peer describes, which no parser here has seen.
#pragma once

#include "schema/job.h"

namespace ferry {

// Throws syntax::Error unless resolving a submission could have given these.
void checkResourcesAreSound(const JobClass& jobClass, const JobDetails& details);

}  // namespace ferry
