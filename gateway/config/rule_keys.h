// The keys of access rules and limits. Dropping one would let jobs do what a site has forbidden,
// so whatever looks like one and is not understood is an error, where other text gets a warning.
#pragma once

#include <string_view>

namespace ferry::conf {

// `key` is in upper case.
bool isRuleKey(std::string_view key);

// The rule key that `word` is, or is a near miss of; empty if there is none.
std::string_view nearestRuleKey(std::string_view word);

}  // namespace ferry::conf
