#pragma once

#include <string>
#include <string_view>

namespace ferry {

// One word of /bin/sh that stands for exactly these bytes.
inline std::string shellQuoted(std::string_view word) {
  std::string quoted = "'";
  for (const char byte : word) quoted += byte == '\'' ? "'\\''" : std::string(1, byte);
  return quoted + "'";
}

}  // namespace ferry
