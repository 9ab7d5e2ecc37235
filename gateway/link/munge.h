// MUNGE credentials. Both calls wait for munged, and may be made on any thread. An empty `socket`
// is MUNGE's default.
#pragma once

#include <string>
#include <string_view>

#include "schema/types.h"

namespace ferry {

// Says that this process's user stands behind the payload. Throws std::runtime_error.
std::string makeCredential(const std::string& socket, std::string_view payload);

struct OpenedCredential {
  enum class Outcome : std::uint8_t { Refused, NoAnswer, Valid };

  Outcome outcome = Outcome::Refused;
  std::string problem;
  Uid uid;
  std::string payload;
};

// munged takes each credential once.
OpenedCredential openCredential(const std::string& socket, const std::string& credential);

}  // namespace ferry
