#include "platform/files/tree_walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <filesystem>
#include <system_error>
#include <vector>

#include "platform/fd.h"

namespace ferry {
namespace {

FileTime fileTimeOf(const statx_timestamp& time) {
  constexpr std::int64_t kMostSeconds = 9'000'000'000;
  return std::chrono::seconds(std::clamp<std::int64_t>(time.tv_sec, -kMostSeconds, kMostSeconds)) +
         FileTime(time.tv_nsec);
}

std::vector<std::string> sortedNames(const Fd& folder, const std::string& path) {
  constexpr std::size_t kBufferBytes = 32'768;
  alignas(dirent64) std::array<char, kBufferBytes> buffer;  // getdents64() fills it.
  std::vector<std::string> names;
  while (true) {
    const ssize_t filled = ::getdents64(folder.get(), buffer.data(), buffer.size());
    if (filled == 0 || (filled < 0 && errno == ENOENT)) break;
    for (ssize_t at = 0; at < checked(filled, path);) {
      const auto* entry = reinterpret_cast<const dirent64*>(std::next(buffer.data(), at));
      const std::string_view name = static_cast<const char*>(entry->d_name);
      if (name != "." && name != "..") names.emplace_back(name);
      at += entry->d_reclen;
    }
  }
  std::ranges::sort(names);
  return names;
}

class TreeWalk {
 public:
  TreeWalk(const WalkRules& rules, const std::function<bool(FoundEntry&&)>& visit)
      : rules_(rules), visit_(visit) {}

  // Returns false once the walk is to end.
  bool take(int folder, const std::string& name, FoundEntry entry, AtLink links) {
    if (!S_ISDIR(entry.status.mode)) return visit_(std::move(entry));
    const std::string path = entry.path;
    const FileStatus status = entry.status;
    const bool opensUp = rules_.owned && (status.mode & S_IRWXU) != S_IRWXU;
    if (opensUp) ::fchmodat(folder, name.c_str(), status.mode | S_IRWXU, 0);
    const int noFollow = links == AtLink::Keep ? O_NOFOLLOW : 0;
    const Fd opened(::openat(folder, name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | noFollow));
    if (!opened && errno == ENOENT && !path.empty()) return true;
    checked(opened.get(), path.empty() ? name : path);
    const bool goesOn = visit_(std::move(entry)) && takeContents(opened, path);
    if (opensUp) ::fchmod(opened.get(), status.mode & ALLPERMS);
    return goesOn;
  }

 private:
  bool takeContents(const Fd& folder, const std::string& path) {
    const struct stat status = statusOf(folder);
    const std::pair identity(status.st_dev, status.st_ino);
    if (std::ranges::count(above_, identity) > 0)
      throw std::system_error(ELOOP, std::generic_category(), path);
    above_.push_back(identity);
    const bool goesOn = std::ranges::all_of(sortedNames(folder, path), [&](const auto& name) {
      return takeNamed(folder.get(), name, path.empty() ? name : path + '/' + name);
    });
    above_.pop_back();
    return goesOn;
  }

  bool takeNamed(int folder, const std::string& name, std::string path) {
    FoundEntry entry{std::move(path)};
    AtLink links = AtLink::Keep;
    try {
      std::optional<FileStatus> status = listedStatus(folder, name);
      if (!status) return true;
      entry.status = *status;
      if (S_ISLNK(status->mode)) entry.target = linkTarget(folder, name);
      if (S_ISLNK(status->mode) && rules_.follows && rules_.follows(entry.path, entry.target)) {
        status = freshStatus(folder, name, AtLink::Follow);
        if (status) {
          entry = {entry.path, *status};
          links = AtLink::Follow;
        }
      }
    } catch (const std::system_error& error) {
      if (error.code().value() == ENOENT || !takes(entry.path, true)) return true;
      throw std::system_error(error.code(), entry.path);
    }
    if (!takes(entry.path, S_ISDIR(entry.status.mode))) return true;
    if (entry.path.size() >= PATH_MAX)
      throw std::system_error(ENAMETOOLONG, std::generic_category(), name);
    return take(folder, name, std::move(entry), links);
  }

  // FUSE may list a name that it has cached as missing, and asks again only about a name that is to
  // be created. A hard link to a folder always fails.
  static std::optional<FileStatus> listedStatus(int folder, const std::string& name) {
    if (std::optional<FileStatus> status = freshStatus(folder, name, AtLink::Keep)) return status;
    std::ignore = ::linkat(folder, ".", folder, name.c_str(), 0);
    return freshStatus(folder, name, AtLink::Keep);
  }

  [[nodiscard]] bool takes(const std::string& path, bool isFolder) const {
    return !rules_.takes || rules_.takes(path, isFolder);
  }

  const WalkRules& rules_;
  const std::function<bool(FoundEntry&&)>& visit_;
  std::vector<std::pair<dev_t, ino_t>> above_;
};

}  // namespace

std::optional<FileStatus> freshStatus(int folder, const std::string& name, AtLink links) {
  const int flags = AT_STATX_FORCE_SYNC | AT_EMPTY_PATH | AT_NO_AUTOMOUNT |
                    (links == AtLink::Keep ? AT_SYMLINK_NOFOLLOW : 0);
  struct statx status{};
  if (::statx(folder, name.c_str(), flags, STATX_BASIC_STATS, &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP) return std::nullopt;
    throwErrno(name);
  }
  return FileStatus{.mode = status.stx_mode,
                    .bytes = status.stx_size,
                    .inode = status.stx_ino,
                    .names = status.stx_nlink,
                    .modified = fileTimeOf(status.stx_mtime),
                    .changed = fileTimeOf(status.stx_ctime)};
}

std::string linkTarget(int folder, const std::string& name) {
  std::string target(PATH_MAX, '\0');
  const ssize_t length = ::readlinkat(folder, name.c_str(), target.data(), target.size());
  return target.substr(0, static_cast<std::size_t>(checked(length, name)));
}

bool leadsOutOfTree(const std::string& path, const std::string& target) {
  const std::filesystem::path end =
      (std::filesystem::path(path).parent_path() / target).lexically_normal();
  return end.is_absolute() || (!end.empty() && *end.begin() == "..");
}

bool leadsDownwards(std::string_view path) {
  while (true) {
    const std::string_view name = path.substr(0, path.find('/'));
    if (name.empty() || name == "." || name == ".." || name.find('\0') != std::string_view::npos)
      return false;
    if (name.size() == path.size()) return true;
    path.remove_prefix(name.size() + 1);
  }
}

bool comesBefore(std::string_view first, std::string_view second) {
  const auto [one, other] = std::ranges::mismatch(first, second);
  if (other == second.end()) return false;
  if (one == first.end() || *one == '/') return true;
  return *other != '/' && static_cast<unsigned char>(*one) < static_cast<unsigned char>(*other);
}

void walkTree(const std::string& top, const WalkRules& rules,
              const std::function<bool(FoundEntry&&)>& visit) {
  const std::optional<FileStatus> status = freshStatus(AT_FDCWD, top, AtLink::Follow);
  if (!status) throw std::system_error(ENOENT, std::generic_category(), top);
  TreeWalk(rules, visit).take(AT_FDCWD, top, {.status = *status}, AtLink::Follow);
}

}  // namespace ferry
