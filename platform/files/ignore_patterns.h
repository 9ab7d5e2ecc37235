// Patterns in the syntax of `.gitignore`, which say what to leave out of a tree.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry {

// Splits a path at its slashes. None of the parts is empty.
std::vector<std::string> componentsOf(std::string_view path);

class IgnorePatterns {
 public:
  // Any text is valid. A byte order mark and CRLF line ends make no difference.
  explicit IgnorePatterns(std::string_view text);

  // `path` is relative to the top of the tree. The folders above it are not looked at, since a walk
  // does not enter one that is left out.
  [[nodiscard]] bool leavesOut(const std::string& path, bool isFolder) const;
  // The same, and also true for anything below a folder that is left out.
  [[nodiscard]] bool leavesOutOrAbove(const std::string& path, bool isFolder) const;

 private:
  struct Pattern {
    std::vector<std::string> components;
    bool anchored = false;  // Otherwise its one component is compared with a name at any depth.
    bool negated = false;
    bool onlyFolders = false;
  };

  std::vector<Pattern> patterns_;  // The last line is first, since it takes precedence.
};

}  // namespace ferry
