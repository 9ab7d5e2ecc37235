// The tokens with which programs and browsers act as a user over HTTP.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// The token itself is never sent to the core, nor stored.
struct AccessToken {
  ContentHash hash{};
  std::string user;
  Uid uid;
  std::string label;
  bool readOnly = false;
  WallTime created;
  WallTime expires;
  WallTime revoked;  // Zero: it has not been.

  [[nodiscard]] bool isValid(WallTime now) const { return revoked == WallTime() && now < expires; }
};

// Makes a token for the caller. Answered by a TokenList that holds it.
struct CreateToken {
  ContentHash hash{};
  std::string label;
  bool readOnly = false;
  Seconds lifetime{};
};

// Answered by TokenList. Only an administrator may name another user, or `all`.
struct ListTokens {
  std::string user;  // Empty: the caller.
};

// Answered by a TokenList of those that it revoked. An administrator may revoke anybody's.
struct RevokeTokens {
  std::string id;    // Empty: every token of `user`.
  std::string user;  // As in ListTokens.
};

struct TokenList {
  std::vector<AccessToken> tokens;  // Oldest first.
};

}  // namespace ferry
