// Implements `ferry token`. Each function returns the exit code, or throws std::exception with a
// message for the user.
#pragma once

#include <string>

#include "gateway/commands/subcommands.h"

namespace ferry {

struct TokenOptions {
  std::string label;
  std::string lifetime = "30d";
  bool readOnly = false;
  std::string id;
  std::string user;
};

// Prints the token and nothing else.
int runTokenCreate(const TokenOptions& options);
int runTokenList(const TokenOptions& options, Format format);
int runTokenRevoke(const TokenOptions& options);

}  // namespace ferry
