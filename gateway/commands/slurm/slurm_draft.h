// The steps that `sbatch` and `srun` share: gathering options, and making a submission of them.
#pragma once

#include "gateway/commands/session.h"
#include "gateway/syntax/slurm/translation.h"
#include "platform/long_options.h"

namespace ferry {

// Adds the options that variables with this prefix stand for, such as SBATCH_PARTITION.
void addOptionVariables(std::string_view prefix, syntax::GivenOptions& given);

void addCommandLine(const LongArguments& arguments, syntax::GivenOptions& given);

// Fills in what `submitter` takes from this process, and looks up the jobs of --dependency. The
// result has no script yet. Throws syntax::Error, or as a Client does.
syntax::ParsedSubmission draftSlurmJob(Session& session, const syntax::GivenOptions& given,
                                       syntax::SlurmSubmitter submitter);

// Submits it between the site's hooks. A refusal is thrown in Slurm's words where it has any.
Submitted submitSlurmJob(Session& session, syntax::ParsedSubmission& submission);

}  // namespace ferry
