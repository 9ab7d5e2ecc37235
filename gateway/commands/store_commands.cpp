#include "gateway/commands/store_commands.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "platform/fd.h"
#include "platform/host.h"

namespace ferry {

bool isStoreCommand(const std::string& name) {
  return std::ranges::any_of(kStoreCommands, [&](const auto& one) { return one.first == name; });
}

void becomeStoreProgram(std::span<const std::string> words) {
  std::string program = programDir() + "/ferry-store";
  std::vector<std::string> copies(words.begin(), words.end());
  std::vector<char*> arguments{program.data()};
  for (std::string& word : copies) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  ::execv(program.c_str(), arguments.data());
  throwErrno(program);
}

}  // namespace ferry
