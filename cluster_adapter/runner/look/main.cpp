// ferry-look UID GID [GROUP...]: prints the mark of the folder that FERRY_FOLDER names, as that
// user sees it. The path is passed in the environment, since every user can read a process's
// arguments.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>

#include "cluster_adapter/runner/identity.h"
#include "platform/files/folder_mark.h"
#include "platform/version.h"

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (ferry::answersVersion(arguments)) return 0;
  const char* folder = ::secure_getenv("FERRY_FOLDER");
  if (arguments.size() < 3 || folder == nullptr) {
    fmt::print(stderr, "ferryd starts this program to look at a user's folder.\n");
    return 2;
  }
  const auto number = [](const char* text) { return static_cast<std::uint32_t>(std::stoul(text)); };
  ferry::Account account{.uid = {number(arguments[1])}, .gid = {number(arguments[2])}};
  for (const char* group : arguments.subspan(3)) account.groups.push_back({number(group)});
  if (::geteuid() != account.uid.value) ferry::become(account);
  const std::optional<std::string> mark = ferry::markOf(folder);
  fmt::print("{}", mark.value_or(""));
  return mark ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "ferry-look: {}\n", error.what());
  return 1;
}
