// Takes paths apart and puts them together. An entry of a tree has a relative path, which is empty
// for the top itself.
#pragma once

#include <string>
#include <string_view>

#include "platform/fd.h"

namespace ferry {

inline std::string pathIn(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

inline std::string pathBelow(const std::string& top, std::string_view entry) {
  return entry.empty() ? top : pathIn(top, entry);
}

inline std::string leafOfPath(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

// Empty for an entry at the top.
inline std::string_view folderOfPath(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

// It follows links.
inline bool leadsToFolder(const std::string& path) {
  const std::optional<struct stat> status = statusAt(path);
  return status && S_ISDIR(status->st_mode);
}

}  // namespace ferry
