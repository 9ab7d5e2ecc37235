// Submits one job to the gateway, and runs the site's hooks before and after.
#pragma once

#include "gateway/commands/session.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry {

// Prints the reply, waits if -K says so, and returns bsub's exit code. It throws only if the job
// was not submitted.
int submitJob(Session& session, syntax::ParsedSubmission submission);

}  // namespace ferry
