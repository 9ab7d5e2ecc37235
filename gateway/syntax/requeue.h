// The exit codes of `bsub -Q`.
#pragma once

#include <string_view>

#include "schema/job.h"

namespace ferry::syntax {

// `1 2`, `all ~1 ~2`, and either with `EXCLUDE(3 4)`. Throws Error.
RequeueRule parseRequeueRule(std::string_view text);

}  // namespace ferry::syntax
