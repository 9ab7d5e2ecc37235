#include "platform/files/file_set.h"

#include <fnmatch.h>

#include <algorithm>

#include "platform/files/ignore_patterns.h"

namespace ferry {
namespace {

bool namesAFolderOutright(std::string_view typed) {
  const std::string_view last = typed.substr(typed.rfind('/') + 1);
  return last.empty() || last == "." || last == ".." || typed == "~";
}

}  // namespace

std::uint32_t patternDepthOf(std::string_view path) {
  const std::size_t wildcard = path.find_first_of("*?[");
  if (wildcard == std::string_view::npos) return 0;
  return static_cast<std::uint32_t>(componentsOf(path.substr(wildcard)).size());
}

FileSet::FileSet(const std::string& path, std::uint32_t patternDepth) : top_(path) {
  if (patternDepth == 0) return;
  pattern_ = componentsOf(path);
  const auto first = pattern_.end() - std::min<std::ptrdiff_t>(patternDepth, std::ssize(pattern_));
  top_ = first == pattern_.begin() ? "/" : "";
  std::for_each(pattern_.begin(), first, [this](const std::string& name) { top_ += '/' + name; });
  pattern_.erase(pattern_.begin(), first);
}

bool FileSet::takes(const std::string& path, bool isFolder) const {
  if (!isPattern()) return true;
  const std::vector<std::string> names = componentsOf(path);
  if (names.size() < pattern_.size() && !isFolder) return false;
  for (std::size_t depth = 0; depth < std::min(names.size(), pattern_.size()); ++depth) {
    if (names[depth] != pattern_[depth] &&
        ::fnmatch(pattern_[depth].c_str(), names[depth].c_str(), FNM_PERIOD) != 0)
      return false;
  }
  return true;
}

bool FileSet::isMatch(const std::string& path) const {
  return !isPattern() || componentsOf(path).size() >= pattern_.size();
}

WalkRules FileSet::walkRules() const {
  return {.takes = [this](const std::string& path, bool isFolder) { return takes(path, isFolder); },
          .follows =
              [this](const std::string& path, const std::string& target) {
                const std::vector<std::string> names = componentsOf(path);
                if (names.size() <= pattern_.size()) return takes(path, true);
                std::string belowMatch;
                for (const std::string& name : std::span(names).subspan(pattern_.size()))
                  belowMatch += (belowMatch.empty() ? "" : "/") + name;
                return leadsOutOfTree(belowMatch, target);
              }};
}

FileSet fileSetAt(const std::string& path, std::uint32_t patternDepth) {
  struct stat status{};
  const bool isFile =
      patternDepth > 0 && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  return {path, isFile ? 0 : patternDepth};
}

std::string folderToCopyInto(const std::string& path, std::string_view destination,
                             std::string_view source) {
  if (patternDepthOf(source) > 0) return FileSet(path, patternDepthOf(destination)).top();
  if (!namesAFolderOutright(destination) || namesAFolderOutright(source)) return path;
  return path + '/' + std::string(source.substr(source.rfind('/') + 1));
}

}  // namespace ferry
