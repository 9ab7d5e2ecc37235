// Resource requirements: the text of `bsub -R` and of RES_REQ. docs/reference/resources.md
// describes it.
#pragma once

#include <string_view>

#include "gateway/syntax/resources/stated_resources.h"

namespace ferry::syntax {

// Throws Error, which points at the place.
StatedRequirement parseRequirement(std::string_view text, const Dialect& dialect);

}  // namespace ferry::syntax
