#include "platform/files/workspace.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include <map>
#include <memory>
#include "platform/fd.h"

namespace ferry {
namespace {

bool hasMarkerThatCounts(const std::filesystem::path& folder) {
  struct stat marker{};
  if (::lstat((folder / kWorkspaceMarker).c_str(), &marker) != 0 || !S_ISREG(marker.st_mode))
    return false;
  if (marker.st_uid == ::geteuid()) return true;
  const std::optional<struct stat> holder = statusAt(folder);
  return holder && holder->st_uid == marker.st_uid && (holder->st_mode & S_IWOTH) == 0;
}

// Finds the shortest part of `folder`, as it is written, that leads into the workspace.
void noteAlias(const std::filesystem::path& folder, Workspace& workspace) {
  std::filesystem::path written;
  for (const std::filesystem::path& name : folder) {
    written /= name;
    std::error_code unknown;
    const std::string real = std::filesystem::canonical(written, unknown);
    if (!(real + '/').starts_with(workspace.root + '/')) continue;
    if (real != written) workspace = {workspace.root, written, real};
    return;
  }
}

bool isDraft(std::string_view name) {
  constexpr std::ptrdiff_t kDots = 7;  // Five are in and after the attempt's name.
  return name.starts_with(kDraftPrefix) && std::ranges::count(name, '.') >= kDots;
}

}  // namespace

std::optional<Workspace> findWorkspace(const std::string& folder) {
  std::error_code unknown;
  std::filesystem::path real = std::filesystem::canonical(folder, unknown);
  for (; real.has_relative_path(); real = real.parent_path()) {
    if (!hasMarkerThatCounts(real)) continue;
    Workspace workspace{.root = real};
    noteAlias(folder, workspace);
    return workspace;
  }
  return std::nullopt;
}

std::string readWorkspacePatterns(const std::string& root) {
  constexpr std::size_t kMostBytes = 65'535;
  const std::string path = fmt::format("{}/{}", root, kWorkspaceMarker);
  std::string text = readUpTo(openFile(path, O_RDONLY | O_NONBLOCK).get(), kMostBytes + 1);
  if (text.size() > kMostBytes)
    throw std::runtime_error(fmt::format("{} has more than {} bytes", path, kMostBytes));
  if (text.find('\0') != std::string::npos)
    throw std::runtime_error(path + " holds NUL bytes, as UTF-16 does; save it as UTF-8");
  return text;
}

WalkRules workspaceRules(const IgnorePatterns& patterns) {
  return {.takes = [&patterns](const std::string& path, bool isFolder) {
    if (path == kWorkspaceMarker) return true;
    return !isDraft(std::string_view(path).substr(path.rfind('/') + 1)) &&
           !patterns.leavesOut(path, isFolder);
  }};
}

// A walk asks about a folder before its contents.
WalkRules rulesForSending(const std::string& root, const IgnorePatterns& patterns) {
  const auto inner = std::make_shared<std::map<std::string, IgnorePatterns, std::less<>>>();
  return {.takes = [root, inner, outer = workspaceRules(patterns)](const std::string& path,
                                                                   bool isFolder) {
    if (!outer.takes(path, isFolder)) return false;
    for (std::size_t end = path.find('/'); !inner->empty() && end != std::string::npos;
         end = path.find('/', end + 1)) {
      const auto above = inner->find(std::string_view(path).substr(0, end));
      if (above != inner->end() &&
          !workspaceRules(above->second).takes(path.substr(end + 1), isFolder))
        return false;
    }
    if (isFolder && hasMarkerThatCounts(root + '/' + path))
      inner->try_emplace(path, readWorkspacePatterns(root + '/' + path));
    return true;
  }};
}

bool leavesOutFolder(const std::string& root, const std::string& folder) {
  const std::string below = std::filesystem::relative(folder, root);
  return below != "." && IgnorePatterns(readWorkspacePatterns(root)).leavesOutOrAbove(below, true);
}

bool TreeTally::add(const FoundEntry& entry) {
  const std::uint64_t bytes = S_ISREG(entry.status.mode) ? entry.status.bytes : 0;
  total_.bytes += std::min(bytes, UINT64_MAX - total_.bytes);
  if (entry.path.empty()) return true;
  if (parts_.empty() || entry.path.find('/') == std::string::npos)
    parts_.emplace_back(entry.path + (S_ISDIR(entry.status.mode) ? "/" : ""), TreeSize{});
  ++parts_.back().second.entries;
  parts_.back().second.bytes += bytes;
  return ++total_.entries <= kTreeEntries;
}

std::vector<std::pair<std::string, TreeSize>> TreeTally::largest(
    std::size_t count, std::uint64_t TreeSize::* measure) const {
  std::vector<std::pair<std::string, TreeSize>> parts(std::min(count, parts_.size()));
  const auto sizeOfPart = [&](const auto& part) { return part.second.*measure; };
  std::ranges::partial_sort_copy(parts_, parts, std::greater(), sizeOfPart, sizeOfPart);
  return parts;
}

std::string TreeTally::excess() const {
  constexpr std::size_t kNamed = 3;
  constexpr double kGiB = 1U << 30U;
  const bool tooMany = total_.entries > kTreeEntries;
  if (!tooMany && total_.bytes <= kTreeBytes) return "";
  std::string words = tooMany ? fmt::format("has more than {} files and folders", kTreeEntries)
                              : fmt::format("has more than {:g} GiB", double{kTreeBytes} / kGiB);
  std::string_view before = "; the largest parts are ";
  for (const auto& [name, size] :
       largest(kNamed, tooMany ? &TreeSize::entries : &TreeSize::bytes)) {
    words +=
        fmt::format("{}{} ({})", std::exchange(before, ", "), name,
                    tooMany ? std::to_string(size.entries)
                            : fmt::format("{:.1f} GiB", static_cast<double>(size.bytes) / kGiB));
  }
  return words;
}

}  // namespace ferry
