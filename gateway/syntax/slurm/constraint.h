// The options of `sbatch` that choose hosts, as terms of `select`. Each parser throws Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/stated_resources.h"

namespace ferry::syntax {

// `--constraint`: `a&b`, `a,b`, `(a|b)&!c`, or `[a|b]` for the same one on all hosts.
StatedRequirement parseSlurmConstraint(std::string_view text);

// The names in a list such as `n[01-04],login`.
std::vector<std::string> parseSlurmHosts(std::string_view text);

// `--exclude`.
StatedRequirement parseSlurmExclusion(std::string_view text);

}  // namespace ferry::syntax
