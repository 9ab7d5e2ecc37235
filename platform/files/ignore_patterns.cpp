#include "platform/files/ignore_patterns.h"

#include <fnmatch.h>

#include <algorithm>

namespace ferry {
namespace {

constexpr std::string_view kAnyFolders = "**";

// A blank at the end counts only if a backslash protects it.
std::string_view withoutTrailingBlanks(std::string_view line) {
  while (!line.empty() && std::string_view(" \t\r").find(line.back()) != std::string_view::npos &&
         !line.substr(0, line.size() - 1).ends_with('\\'))
    line.remove_suffix(1);
  return line;
}

// `reached[n]` says whether the components so far can stand for the first n names. This takes
// bounded time however many `**` a pattern has.
bool matchesFromTop(std::span<const std::string> components, std::span<const std::string> names) {
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  for (const std::string& component : components) {
    // A last `**` means what is inside a folder, and not the folder itself.
    const bool takesOne = component != kAnyFolders || &component == &components.back();
    if (takesOne) {
      for (std::size_t count = names.size(); count > 0; --count)
        reached[count] =
            reached[count - 1] && ::fnmatch(component.c_str(), names[count - 1].c_str(), 0) == 0;
      reached[0] = false;
    }
    for (std::size_t count = 1; component == kAnyFolders && count <= names.size(); ++count)
      reached[count] = reached[count] || reached[count - 1];
  }
  return reached.back();
}

}  // namespace

std::vector<std::string> componentsOf(std::string_view path) {
  std::vector<std::string> components;
  while (!path.empty()) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (!name.empty()) components.emplace_back(name);
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return components;
}

IgnorePatterns::IgnorePatterns(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size());
    std::string_view line = withoutTrailingBlanks(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
    if (line.starts_with('#')) continue;
    Pattern pattern{.negated = line.starts_with('!'), .onlyFolders = line.ends_with('/')};
    if (pattern.negated) line.remove_prefix(1);
    pattern.components = componentsOf(line);
    pattern.anchored = line.starts_with('/') || pattern.components.size() > 1;
    if (!pattern.components.empty()) patterns_.push_back(std::move(pattern));
  }
  std::ranges::reverse(patterns_);
}

bool IgnorePatterns::leavesOut(const std::string& path, bool isFolder) const {
  const char* name = &path[path.rfind('/') + 1];
  std::vector<std::string> names;
  for (const Pattern& pattern : patterns_) {
    if (pattern.onlyFolders && !isFolder) continue;
    if (pattern.anchored && names.empty()) names = componentsOf(path);
    if (pattern.anchored ? matchesFromTop(pattern.components, names)
                         : ::fnmatch(pattern.components.front().c_str(), name, 0) == 0)
      return !pattern.negated;
  }
  return false;
}

bool IgnorePatterns::leavesOutOrAbove(const std::string& path, bool isFolder) const {
  for (std::size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    if (leavesOut(path.substr(0, end), true)) return true;
  }
  return leavesOut(path, isFolder);
}

}  // namespace ferry
