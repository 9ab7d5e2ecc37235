#include "platform/files/folder_mark.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "platform/boot_id.h"

namespace ferry {
namespace {

// No Cap'n Proto message begins like this, so a question cannot be mistaken for a request.
constexpr std::string_view kQuestion = "ferry-folder 1 ";

// These file systems make up inode numbers on the client, so two hosts have nothing to compare.
constexpr std::array<long, 4> kOpaqueSystems{FUSE_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                             V9FS_MAGIC};
constexpr long kZfsMagic = 0x2fc12fc1;
constexpr std::array<long, 6> kLocalSystems{EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,
                                            BTRFS_SUPER_MAGIC, kZfsMagic,
                                            TMPFS_MAGIC,       OVERLAYFS_SUPER_MAGIC};
constexpr std::string_view kOpaque = "opaque";

std::string_view inodeOf(std::string_view mark) { return mark.substr(0, mark.find(' ')); }

}  // namespace

// A network file system gives a folder one inode number on every client and on its server. Hosts
// made from one image have equal numbers too, so a local folder also names its kernel and device.
std::optional<std::string> markOf(const std::string& folder) {
  struct stat status{};
  struct statfs system{};
  // The added dot makes an automounter mount the folder.
  const std::string inside = folder + "/.";
  if (::stat(inside.c_str(), &status) != 0 || ::statfs(inside.c_str(), &system) != 0) {
    return errno == ENOENT || errno == ENOTDIR ? std::optional<std::string>("") : std::nullopt;
  }
  if (std::ranges::count(kOpaqueSystems, system.f_type) > 0) return std::string(kOpaque);
  if (std::ranges::count(kLocalSystems, system.f_type) == 0) return std::to_string(status.st_ino);
  return fmt::format("{} {} {}", status.st_ino, status.st_dev, bootId());
}

bool mayBeSameFolder(std::string_view mark, std::string_view other) {
  if (mark.empty() || other.empty()) return false;
  if (mark == kOpaque || other == kOpaque) return true;
  const bool bothLocal = inodeOf(mark) != mark && inodeOf(other) != other;
  return bothLocal ? mark == other : inodeOf(mark) == inodeOf(other);
}

std::string toFrame(const FolderQuestion& question) {
  return fmt::format("{}{}\n{}", kQuestion, question.mark, question.folder);
}

std::optional<FolderQuestion> parseFolderQuestion(std::string_view frame) {
  if (!frame.starts_with(kQuestion) || frame.size() > std::size_t{2} * PATH_MAX)
    return std::nullopt;
  frame.remove_prefix(kQuestion.size());
  const std::size_t end = frame.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  return FolderQuestion{std::string(frame.substr(0, end)), std::string(frame.substr(end + 1))};
}

}  // namespace ferry
