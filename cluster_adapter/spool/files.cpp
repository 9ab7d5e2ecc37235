#include "cluster_adapter/spool/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <tuple>

#include "schema/bounds.h"

namespace ferry {
namespace {

struct CloseListing {
  void operator()(DIR* listing) const { ::closedir(listing); }
};

void removeAt(int parent, const std::string& name, const Heartbeat& heartbeat) {
  heartbeat();
  if (::unlinkat(parent, name.c_str(), 0) == 0 || errno == ENOENT) return;
  if (errno != EISDIR) throwErrno(name);
  ::fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
  const int folder =
      checked(::openat(parent, name.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), name);
  const std::unique_ptr<DIR, CloseListing> listing(::fdopendir(folder));
  if (!listing) throwErrno(name);
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string child = static_cast<const char*>(entry->d_name);
    if (child != "." && child != "..") removeAt(folder, child, heartbeat);
  }
  checked(::unlinkat(parent, name.c_str(), AT_REMOVEDIR), name);
}

// Zero if there is nothing of that name.
mode_t modeOf(const std::string& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) == 0) return status.st_mode;
  if (errno != ENOENT && errno != ENOTDIR) throwErrno(path);
  return 0;
}

}  // namespace

std::string parentOf(const std::string& path) {
  const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

bool exists(const std::string& path) { return modeOf(path) != 0; }

bool isRealFolder(const std::string& path) { return S_ISDIR(modeOf(path)); }

Fd openRegular(const std::string& path) {
  Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file && errno != ENOENT) throwErrno(path);
  return file && S_ISREG(statusOf(file).st_mode) ? std::move(file) : Fd();
}

Fd openSpooled(const std::string& path) {
  const mode_t mode = modeOf(path);
  if (!S_ISREG(mode)) return {};
  if ((mode & S_IRUSR) == 0) ::chmod(path.c_str(), S_IRUSR | S_IWUSR);
  return openRegular(path);
}

void writeAt(const Fd& file, std::uint64_t offset, std::string_view bytes) {
  const auto start = static_cast<off_t>(offset);
  checked(::lseek(file.get(), start, SEEK_SET), "lseek");
  writeAll(file.get(), bytes);
  if (start > 0) ::sync_file_range(file.get(), 0, start, SYNC_FILE_RANGE_WRITE);
}

void writeFile(const std::string& path, std::string_view bytes, mode_t mode) {
  const Fd file = openFile(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, mode);
  writeAll(file.get(), bytes);
  flushFile(file);
}

void flushFile(const Fd& file) {
  checked(::close(checked(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "fcntl")), "write");
}

void syncFile(const Fd& file, const std::string& path) {
  // EINVAL: there is nothing to sync, as for a pipe or for folders on some file systems.
  if (::fsync(file.get()) != 0 && errno != EINVAL) throwErrno(path);
}

void syncInSteps(const Fd& file, const Heartbeat& heartbeat) {
  constexpr off_t kStep = 16 * bounds::kMiB;
  const auto size = static_cast<off_t>(sizeOf(file));
  for (off_t offset = 0; offset + kStep < size; offset += kStep) {
    ::sync_file_range(file.get(), offset, kStep,
                      SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
    heartbeat();
  }
  syncFile(file, "fsync");
}

void syncFolder(const std::string& folder) {
  syncFile(openFile(folder, O_RDONLY | O_DIRECTORY), folder);
}

// Opening the folder makes NFS ask its server. FUSE asks again only about a name that is to be
// created, so this tries to make a hard link to a folder under each name, which always fails.
void refreshFolder(const std::string& folder) {
  const std::unique_ptr<DIR, CloseListing> listing(::opendir(folder.c_str()));
  if (!listing) {
    std::ignore = ::link(parentOf(folder).c_str(), folder.c_str());
    return;
  }
  const int opened = ::dirfd(listing.get());
  struct statfs disk{};
  if (::fstatfs(opened, &disk) != 0 || disk.f_type != FUSE_SUPER_MAGIC) return;
  while (const dirent* entry = ::readdir(listing.get()))
    std::ignore = ::linkat(opened, ".", opened, static_cast<const char*>(entry->d_name), 0);
}

void makeFolders(const std::string& folder, mode_t mode) {
  if (::mkdir(folder.c_str(), mode) == 0 || errno == EEXIST) return;
  if (errno != ENOENT || parentOf(folder) == folder) throwErrno(folder);
  makeFolders(parentOf(folder), mode);
  if (::mkdir(folder.c_str(), mode) != 0 && errno != EEXIST) throwErrno(folder);
}

bool makeNote(const std::string& path, const std::string& text) {
  if (::symlink(text.c_str(), path.c_str()) == 0) return true;
  if (errno != EEXIST) throwErrno(path);
  return false;
}

void replaceNote(const std::string& path, const std::string& text) {
  const std::string draft = path + std::string(kNoteDraftEnd);
  ::unlink(draft.c_str());
  makeNote(draft, text);
  checked(std::rename(draft.c_str(), path.c_str()), path);
}

std::optional<std::string> readNote(const std::string& path) {
  std::array<char, 512> text{};
  const ssize_t count = ::readlink(path.c_str(), text.data(), text.size());
  if (count >= 0) return std::string(text.data(), static_cast<std::size_t>(count));
  if (errno == ENOENT) return std::nullopt;
  if (errno != EINVAL) throwErrno(path);
  return "";  // Something else has the name.
}

void removeTree(const std::string& path, const Heartbeat& heartbeat) {
  removeAt(AT_FDCWD, path, heartbeat);
}

}  // namespace ferry
