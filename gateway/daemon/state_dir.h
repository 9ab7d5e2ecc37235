#pragma once

#include <filesystem>
#include <string>

namespace ferry {

inline std::string storeIn(const std::string& stateDir) { return stateDir + "/store"; }

// Returns the store's folder. Every user must reach the socket beside it, whatever the umask.
inline std::string makeStateDir(const std::string& stateDir) {
  namespace fs = std::filesystem;
  if (fs::create_directories(stateDir)) {
    fs::permissions(stateDir,
                    fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec);
  }
  return storeIn(stateDir);
}

}  // namespace ferry
