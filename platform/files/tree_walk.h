// Visits everything in and below a folder. Failures throw std::system_error, whose text begins with
// the entry's path.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ferry {

// A time on a file, since 1970.
using FileTime = std::chrono::nanoseconds;

struct FileStatus {
  mode_t mode = 0;
  std::uint64_t bytes = 0;
  std::uint64_t inode = 0;
  std::uint32_t names = 0;  // Its hard links.
  FileTime modified{};
  FileTime changed{};

  bool operator==(const FileStatus&) const = default;
};

enum class AtLink : std::uint8_t { Keep, Follow };

// Asks a file server again, whatever this host has cached. An empty name means the descriptor
// itself. Returns nothing if there is no such entry.
std::optional<FileStatus> freshStatus(int folder, const std::string& name, AtLink links);

std::string linkTarget(int folder, const std::string& name);

// True if a link at `path`, which is relative to the top of a tree, leads out of that tree.
bool leadsOutOfTree(const std::string& path, const std::string& target);

// True if the path is relative, and has no part that is empty, `.` or `..`.
bool leadsDownwards(std::string_view path);

// The order of a walk: by name, and a folder just before its contents.
bool comesBefore(std::string_view first, std::string_view second);

struct FoundEntry {
  std::string path;  // Relative to the top, which itself has the empty path.
  FileStatus status;
  std::string target;  // Of a link.
};

// What is left unset takes everything, and follows no link but the top itself.
struct WalkRules {
  std::function<bool(const std::string& path, bool isFolder)> takes;
  // A link that leads nowhere stays a link.
  std::function<bool(const std::string& path, const std::string& target)> follows;
  // The caller owns the tree, so a folder that denies its owner access is opened up meanwhile.
  bool owned = false;
};

// The top may also be a file. An entry that vanishes meanwhile is left out. The walk ends early if
// `visit` returns false.
void walkTree(const std::string& top, const WalkRules& rules,
              const std::function<bool(FoundEntry&&)>& visit);

}  // namespace ferry
