// What one side of `bsub -f` names: a file, a folder, or all that matches a pattern with wildcards.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/files/tree_walk.h"

namespace ferry {

// How many components at the end of the path are a pattern: the first that has `*`, `?` or `[`, and
// all after it.
std::uint32_t patternDepthOf(std::string_view path);

class FileSet {
 public:
  // The last `patternDepth` components of the path are a pattern.
  FileSet(const std::string& path, std::uint32_t patternDepth);

  // The folder that the pattern starts from, or else the file or folder itself. The paths below are
  // relative to it.
  [[nodiscard]] const std::string& top() const { return top_; }
  [[nodiscard]] bool isPattern() const { return !pattern_.empty(); }

  // True for a match, for all that is in a folder that matches, and for a folder that may lead to
  // one. As in the shell, only a dot matches the dot that a name starts with.
  [[nodiscard]] bool takes(const std::string& path, bool isFolder) const;
  // True for a match and what is in it, if takes() is true.
  [[nodiscard]] bool isMatch(const std::string& path) const;

  // These follow the links that a copy could not keep: those that match the pattern, and those that
  // lead out of the folder. They refer to this object.
  [[nodiscard]] WalkRules walkRules() const;

 private:
  std::string top_;
  std::vector<std::string> pattern_;
};

// The same, except that a regular file whose very name has wildcards stands for itself.
FileSet fileSetAt(const std::string& path, std::uint32_t patternDepth);

// The folder that receives the contents of a source that is a folder or a pattern. `path` is the
// destination made absolute, and the other two are as typed.
std::string folderToCopyInto(const std::string& path, std::string_view destination,
                             std::string_view source);

}  // namespace ferry
