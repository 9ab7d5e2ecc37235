// Turns `--dependency` into a condition.
#pragma once

#include "gateway/commands/session.h"
#include "gateway/syntax/slurm/given_options.h"

namespace ferry {

// In postfix order, and empty if the option is not given. `defaultName` is the job's name if no
// option gives one. Throws syntax::Error, or as a Client does.
std::vector<StatedStep> resolveSlurmDependency(Session& session, const syntax::GivenOptions& given,
                                               const std::string& defaultName);

}  // namespace ferry
