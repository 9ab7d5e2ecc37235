// Makes and verifies MUNGE credentials. Both calls block until munged answers, and may be made on
// any thread. An empty `socket` means MUNGE's default.
#pragma once

#include <string>
#include <string_view>

#include "schema/types.h"

namespace ferry {

// Returns a credential that proves that this process's user sent the payload. Throws
// std::runtime_error.
std::string makeCredential(const std::string& socket, std::string_view payload);

struct OpenedCredential {
  enum class Outcome : std::uint8_t { Refused, NoAnswer, Valid };

  Outcome outcome = Outcome::Refused;
  std::string problem;
  Uid uid;
  std::string payload;
};

// Verifies and decodes a credential. munged accepts each one only once, which prevents replays.
OpenedCredential openCredential(const std::string& socket, const std::string& credential);

}  // namespace ferry
