// The `affinity` and `cu` sections of a requirement, which have a syntax of their own.
#pragma once

#include <string_view>

#include "schema/stated_resources.h"

namespace ferry::syntax {

// Each takes the text between the section's brackets, and throws Error.
void readAffinity(std::string_view text, StatedRequirement& requirement);
void readComputeUnits(std::string_view text, StatedRequirement& requirement);

}  // namespace ferry::syntax
