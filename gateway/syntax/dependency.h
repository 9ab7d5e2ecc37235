// The language of `bsub -w` and `bwait -w`.
#pragma once

#include <string_view>
#include <vector>

#include "schema/condition.h"

namespace ferry::syntax {

// In postfix order. Throws Error, which points at the place.
std::vector<StatedStep> parseDependency(std::string_view text);

}  // namespace ferry::syntax
