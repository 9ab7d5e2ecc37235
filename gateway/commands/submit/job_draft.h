// Builds a submission from bsub's arguments, its script's #BSUB lines and the configured defaults.
#pragma once

#include "gateway/config/loader.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry {

// With no operands, it reads the script from standard input. Throws syntax::Error.
syntax::ParsedSubmission draftJob(const syntax::Arguments& arguments, const ClientConfig& config);

}  // namespace ferry
