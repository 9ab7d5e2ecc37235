// The routes of `/api/v1` that concern jobs, queues and limits. gateway/web/page/openapi.json
// describes them.
#pragma once

#include "gateway/api/refusal.h"

namespace ferry::api {

// Answers the call, also if it fails. `ask` must reach the gateway as the call's user. A call that
// has a user may be served only in a process of that user; see submission.h.
ApiReply serve(const ApiCall& call, const Ask& ask);

}  // namespace ferry::api
