// The `NAME="value"` lines that submission hooks read and write.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

// The value by which a hook takes an option or a variable away.
inline constexpr std::string_view kResetValue = "SUB_RESET";

struct Assignment {
  std::string name;
  std::string value;
  bool quoted = true;  // False for numbers and Y.

  bool operator==(const Assignment&) const = default;
};

// A shell that reads the text gets each value exactly, and runs nothing.
std::string formatAssignments(std::span<const Assignment> assignments);

// Skips blank lines and comments. Throws Error, with the line's number.
std::vector<Assignment> parseAssignments(std::string_view text);

}  // namespace ferry::syntax
