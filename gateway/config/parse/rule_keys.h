// Recognises the keys of access rules and limits. Dropping one would let jobs do what a site has
// forbidden, so text that looks like one and is not understood is an error, where other text gets a
// warning.
#pragma once

#include <string_view>

namespace ferry::conf {

// `key` must be in upper case.
bool isRuleKey(std::string_view key);

// Returns the rule key that `word` is or nearly is, or an empty text.
std::string_view nearestRuleKey(std::string_view word);

// Returns whether the word is a real key of LSF that only looks like a misspelt rule key.
bool isLookalike(std::string_view word);

// Returns whether a second line with this key would silently undo an access rule, a route or a
// limit.
bool mustBeWrittenOnce(std::string_view section, std::string_view key);

}  // namespace ferry::conf
