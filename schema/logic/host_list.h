// Reads and writes lists of host names in Slurm's compact form: `login,n[01-04,09],gpu[1-2]-ib`.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ferry {

// Returns the names in the order of the list. Any text is safe to pass: reading stops at a
// malformed part, or after bounds::kHosts names.
std::vector<std::string> expandHostList(std::string_view list);

// Keeps the order. No name may hold a comma or a bracket.
std::string compressHostList(std::span<const std::string> names);

// The first `count` names, and the rest.
std::pair<std::string, std::string> splitHostList(std::string_view list, std::size_t count);

// Whether `a` sorts before `b`, with `n2` before `n10`.
bool isEarlierHost(std::string_view a, std::string_view b);
// In the order of isEarlierHost(), with each name taken apart only once.
void sortHosts(std::vector<std::string>& names);

}  // namespace ferry
