// The language of `bsub -w` and `bwait -w`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/syntax/values.h"
#include "schema/condition.h"

namespace ferry::syntax {

// In postfix order. Throws Error, which points at the place.
std::vector<StatedStep> parseDependency(std::string_view text);

// Inside a job that this cluster has received, adds the job's origin to each mention of its id, so
// that the text means the same to the gateway, and whenever it is read again. Throws Error.
std::string qualifyDependency(std::string_view text, const JobScope& scope);

}  // namespace ferry::syntax
