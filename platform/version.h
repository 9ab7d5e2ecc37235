// Which release of Ferry this program belongs to.
#pragma once

#include <span>
#include <string_view>

namespace ferry {

// Returns a text such as `1.2.3`.
std::string_view release();

// Returns a text such as `Ferry 1.2.3`.
std::string_view versionText();

// If the only argument after the program's name is --version, prints that text and returns true.
bool answersVersion(std::span<char* const> arguments);

}  // namespace ferry
