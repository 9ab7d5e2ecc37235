// The JSON of jobs. It shows what the JobView holds, from which the gateway has already taken what
// the caller may not see.
#pragma once

#include "gateway/documents/json.h"
#include "schema/job_view.h"

namespace ferry {

// Without a sign-in, a job is shown with fewer fields than other users' commands show.
enum class Reader : std::uint8_t { Anonymous, User };

Json jobJson(const JobView& job, Reader reader, Units units);

// The same with the timeline, the reasons to wait, and `why`, which is the text of `ferry why`.
Json explainedJobJson(const JobView& job, const std::string& why, Reader reader, Units units);

}  // namespace ferry
