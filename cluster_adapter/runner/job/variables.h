// Environment variables as a map, and conversions to and from `NAME=value` entries.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

using Variables = std::map<std::string, std::string, std::less<>>;

// Of `NAME=value` entries the last counts, and other entries are left out.
Variables variablesOf(const std::vector<std::string>& entries);
std::vector<std::string> entriesOf(const Variables& variables);

// Empty if it is not set.
std::string valueOf(const Variables& variables, std::string_view name);

// The parts of `text` between any of the `separators`, less the empty ones.
std::vector<std::string> copiedParts(std::string_view text, std::string_view separators);

// The first program of this name in the absolute folders of a PATH, or empty.
std::string findProgram(std::string_view name, std::string_view path);

inline constexpr std::string_view kSystemPath = "/usr/local/bin:/usr/bin:/bin";

}  // namespace ferry
