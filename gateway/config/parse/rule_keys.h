// The keys of access rules and limits. Dropping one would let jobs do what a site has forbidden,
// so whatever looks like one and is not understood is an error, where other text gets a warning.
#pragma once

#include <string_view>

namespace ferry::conf {

// `key` is in upper case.
bool isRuleKey(std::string_view key);

// The rule key that `word` is, or is a near miss of; empty if there is none.
std::string_view nearestRuleKey(std::string_view word);

// Whether it is a key of LSF's own that only looks like a slip for a rule's.
bool isLookalike(std::string_view word);

// Whether a second line with this key would silently undo an access rule, a route or a limit.
bool mustBeWrittenOnce(std::string_view section, std::string_view key);

}  // namespace ferry::conf
