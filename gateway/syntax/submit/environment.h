// `bsub -env`: which variables a job takes along.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

struct EnvironmentRule {
  enum class Kind : std::uint8_t { All, None, Drop, Copy, Set };
  Kind kind = Kind::All;
  std::string name;
  std::string value;
};

// `none`, `all, ~A, B=1` or `A, B='x,y'`. Throws Error.
std::vector<EnvironmentRule> parseEnvironmentRules(std::string_view text);

// Applies the rules in order to the submitter's `NAME=value` entries; no rules means `all`.
// An entry that holds an access token is left out.
// Returns entries sorted by name, each ended by a NUL. Throws Error.
std::string buildEnvironment(std::span<const EnvironmentRule> rules,
                             std::span<const std::string_view> inherited);

}  // namespace ferry::syntax
