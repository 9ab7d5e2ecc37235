// Finds jobs for the status page, a screenful at a time. Both functions throw Refusal.
#pragma once

#include "gateway/web/http_server.h"
#include "gateway/web/questions.h"

namespace ferry::web {

// Answers `/api/v1/jobs`. If few jobs match, the search stops after a second, and `next` says where
// to continue.
JobPage searchJobs(const Ask& ask, const HttpRequest& request);

struct ExplainedJob {
  JobView job;
  std::string why;  // As `ferry why` prints it.
};

ExplainedJob explainedJob(const Ask& ask, std::string_view id);

}  // namespace ferry::web
