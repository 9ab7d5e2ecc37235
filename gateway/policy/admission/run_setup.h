// Merges what a job says about its run with what its application, its queue and the cluster say.
#pragma once

#include <string>
#include <vector>

#include "gateway/config/config.h"

namespace ferry {

// Throws syntax::Error for a limit above a ceiling.
RunSetup runSetupFor(const Config& config, const JobClass& jobClass, const Submit& submit);

// The setup of a job in a queue that has received it. A limit above the ceiling is lowered to it.
RunSetup runSetupIn(const ResourceRules& queue, RunSetup setup);

// The abilities that a cluster needs to run the job in this way.
std::vector<std::string> setupNeedsOf(const Config& config, const JobClass& jobClass,
                                      const Submit& submit);

// Gives the job the default -outdir, and makes the results of -f go there. A repeat changes
// nothing.
void applyOutputDir(const Config& config, const JobSpec& spec, JobDetails& details);

}  // namespace ferry
