// What only the submitting host can tell of a job: which folders it means, and what its program
// says.
#pragma once

#include <string>
#include <string_view>

#include "schema/job.h"

namespace ferry {

// The home of the process's user, as far as its environment tells.
std::string likelyHome();

// Fills in `survey` and `programVariables`.
void surveyJob(JobDetails& details, std::string_view environment, const std::string& home);

}  // namespace ferry
