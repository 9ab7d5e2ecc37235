// The steps of bsub: drafting a job, submitting it, and following it if it is interactive.
#pragma once

#include "gateway/client/hooks.h"
#include "gateway/commands/session.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry {

// Builds a submission from bsub's arguments, its script's #BSUB lines and the configured defaults.
// With no operands, it reads the script from standard input. Throws syntax::Error.
syntax::ParsedSubmission draftJob(const syntax::Arguments& arguments, const ClientConfig& config);

// Sends a job that the site's esub programs have seen. A refusal is told to the epsub programs, and
// thrown as RequestFailed, or as syntax::Mistyped if a queue's name is near. Also throws as a
// Client does.
Submitted sendSubmission(Session& session, syntax::ParsedSubmission& submission,
                         const Hooks& hooks);

// Submits the job between the site's hooks. Prints the reply, waits if -K says so, and returns
// bsub's exit code. It throws only if the job was not submitted.
int submitJob(Session& session, syntax::ParsedSubmission submission);

// `bsub -pack`: submits a job for each line of a file, and returns bsub's exit code. It throws only
// before the first job is submitted.
int submitPack(Session& session, const std::string& path);

// Relays the job's input, output and signals, and returns the job once it has ended. If this
// process is told to end, or its output is closed, it has the job killed and then dies of that
// signal. Throws as a Client does.
JobView followInteractive(const ClientConfig& config, JobId job, const JobDetails& details);

}  // namespace ferry
