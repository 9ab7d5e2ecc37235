// Submits a job as `bsub` would from the request's folder and with its variables, between the
// site's hooks.
#pragma once

#include "schema/api_call.h"

namespace ferry::api {

// Only for a process that runs as the user and has one thread, since it changes the process's
// folder, environment and standard error meanwhile. Throws Refusal or syntax::Error.
ApiReply submitJob(const ApiCall& call);

}  // namespace ferry::api
