#include "schema/logic/job_groups.h"

#include <algorithm>

#include "schema/bounds.h"

namespace ferry {

std::string jobGroupPath(std::string_view text) {
  std::string path;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find('/'));
    if (!part.empty()) path.append("/").append(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return path;
}

bool isSoundJobGroup(const std::string& path) {
  const auto isBlankOrControl = [](unsigned char byte) { return byte <= ' ' || byte == 0x7f; };
  return !path.empty() && path.size() <= bounds::kNameBytes && path == jobGroupPath(path) &&
         std::ranges::none_of(path, isBlankOrControl);
}

std::string_view parentOfJobGroup(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool isInJobGroup(std::string_view path, std::string_view group) {
  while (group.ends_with('/')) group.remove_suffix(1);
  return path.starts_with(group) && (path.size() == group.size() || path[group.size()] == '/');
}

std::string expandJobGroup(std::string_view pattern, std::string_view user,
                           std::string_view project) {
  std::string text;
  while (!pattern.empty()) {
    if (pattern.starts_with("%u") || pattern.starts_with("%p")) {
      text += pattern[1] == 'u' ? user : project;
      pattern.remove_prefix(2);
    } else {
      text += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return jobGroupPath(text);
}

}  // namespace ferry
