#include "platform/version.h"

#include <fmt/core.h>

namespace ferry {

std::string_view release() { return FERRY_VERSION; }

std::string_view versionText() { return "Ferry " FERRY_VERSION; }

bool answersVersion(std::span<char* const> arguments) {
  if (arguments.size() != 2 || std::string_view(arguments[1]) != "--version") return false;
  fmt::print("{}\n", versionText());
  return true;
}

}  // namespace ferry
