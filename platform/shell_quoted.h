#pragma once

#include <string>
#include <string_view>

namespace ferry {

// Returns one word that /bin/sh reads as exactly these bytes.
inline std::string shellQuoted(std::string_view word) {
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + "'";
}

}  // namespace ferry
