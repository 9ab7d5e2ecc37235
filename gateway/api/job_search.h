// Finds jobs for `GET /api/v1/jobs`, a page at a time.
#pragma once

#include "gateway/api/refusal.h"

namespace ferry::api {

// If few jobs match, the search stops after a second, and `next` says where to go on. Throws
// Refusal.
JobPage searchJobs(const Ask& ask, const ApiCall& call);

}  // namespace ferry::api
