// The job list of the status page, a screenful at a time. Both functions throw Refusal.
#pragma once

#include "gateway/web/http_server.h"
#include "gateway/web/questions.h"

namespace ferry::web {

// For `/api/v1/jobs`. With few matches it stops after a second, and `next` says where to go on.
JobPage searchJobs(const Ask& ask, const HttpRequest& request);

struct ExplainedJob {
  JobView job;
  std::string why;  // As `ferry why` prints it.
};

ExplainedJob explainedJob(const Ask& ask, std::string_view id);

}  // namespace ferry::web
