#include "gateway/commands/admin/store_commands.h"

#include <algorithm>

#include "gateway/commands/session.h"

namespace ferry {

bool isStoreCommand(const std::string& name) {
  return std::ranges::any_of(kStoreCommands, [&](const auto& one) { return one.first == name; });
}

void becomeStoreProgram(std::span<const std::string> words) { becomeProgram("ferry-store", words); }

}  // namespace ferry
