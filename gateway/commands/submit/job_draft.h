// From bsub's words to a submission: where its script and its options come from.
#pragma once

#include "gateway/config/loader.h"
#include "gateway/syntax/submit/submission.h"

namespace ferry {

// With no operands, it reads the script from standard input. Throws syntax::Error.
syntax::ParsedSubmission draftJob(const syntax::Arguments& arguments, const ClientConfig& config);

}  // namespace ferry
