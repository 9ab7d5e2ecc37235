#include "platform/files/folder_identity.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "platform/boot_id.h"
#include "platform/fd.h"
#include "platform/hash.h"

namespace ferry {
namespace {

constexpr FolderIdentity kNoSuchFolder{1, 1};

// The servers of NFS, Lustre, GPFS, CephFS and BeeGFS give all clients the same handle for a
// folder.
constexpr std::array<long, 5> kServedByHandle{NFS_SUPER_MAGIC, 0x0BD00BD0, 0x47504653,
                                              CEPH_SUPER_MAGIC, 0x19830326};
// On these file systems the client makes up a handle, which may change once the kernel has dropped
// the folder from its cache.
constexpr std::array<long, 4> kServedByName{FUSE_SUPER_MAGIC, CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                            V9FS_MAGIC};

class OpenFolder {
 public:
  // Returns nullopt, with errno set, if the folder cannot be examined.
  static std::optional<OpenFolder> at(int base, const std::string& path) {
    OpenFolder folder;
    folder.fd_ = Fd(::openat(base, path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    struct statfs system{};
    if (!folder.fd_ || ::fstatfs(folder.fd_.get(), &system) != 0 ||
        ::statx(folder.fd_.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME,
                &folder.status_) != 0)
      return std::nullopt;
    folder.type_ = system.f_type;
    return folder;
  }

  [[nodiscard]] dev_t device() const {
    return makedev(status_.stx_dev_major, status_.stx_dev_minor);
  }

  // Hosts that were made from one image agree in everything on their disks, so the boot id is part
  // of the identity.
  [[nodiscard]] std::uint64_t onHost(const std::string& boot) const {
    if (boot.empty()) return 0;
    return digestOf(fmt::format("{} {} {} {}", boot, device(), status_.stx_ino,
                                isOneOf(kServedByName) ? "" : handle()));
  }

  // Some servers number their folders sequentially, so the birth time is needed to tell two servers
  // apart. NFS reports it only in new kernels, but has random handles, except for the top of an
  // export.
  [[nodiscard]] std::uint64_t byHandle() const {
    const std::string bytes = isOneOf(kServedByHandle) ? handle() : "";
    const bool dated = type_ != NFS_SUPER_MAGIC && (status_.stx_mask & STATX_BTIME) != 0;
    if (bytes.empty() || (!dated && status_.stx_uid == 0 && !parent())) return 0;
    return digestOf(fmt::format("{} {} {} {}", type_, status_.stx_ino,
                                dated ? status_.stx_btime.tv_sec : 0, bytes));
  }

  // A copy cannot be given its original's change time, so that time identifies a file system. The
  // top folder's is used because it seldom changes. Without nanoseconds, it could match by chance.
  [[nodiscard]] std::uint64_t byChangeTime() const {
    if (!isOneOf(kServedByName)) return 0;
    struct statx top = status_;
    for (std::optional<OpenFolder> above = parent(); above; above = above->parent())
      top = above->status_;
    if (top.stx_ctime.tv_nsec == 0) return 0;
    return digestOf(fmt::format("{} {} {} {}.{}", type_, status_.stx_ino, top.stx_ino,
                                top.stx_ctime.tv_sec, top.stx_ctime.tv_nsec));
  }

 private:
  template <class Types>
  [[nodiscard]] bool isOneOf(const Types& types) const {
    return std::ranges::count(types, type_) > 0;
  }

  // Returns nullopt for the top of a file system.
  [[nodiscard]] std::optional<OpenFolder> parent() const {
    std::optional<OpenFolder> above = at(fd_.get(), "..");
    if (above && (above->device() != device() || above->status_.stx_ino == status_.stx_ino))
      return std::nullopt;
    return above;
  }

  // Unlike an inode number, a handle is not reused for a later folder. The result is empty if the
  // file system has no handles.
  [[nodiscard]] std::string handle() const {
    alignas(file_handle) std::array<char, sizeof(file_handle) + MAX_HANDLE_SZ> room{};
    auto* given = reinterpret_cast<file_handle*>(room.data());
    given->handle_bytes = MAX_HANDLE_SZ;
    int mount = 0;
    if (::name_to_handle_at(fd_.get(), "", given, &mount, AT_EMPTY_PATH) != 0) return "";
    return {room.data(), sizeof(file_handle) + given->handle_bytes};
  }

  Fd fd_;
  struct statx status_{};
  long type_ = 0;
};

FolderIdentity identityOf(const OpenFolder& folder, const std::string& boot) {
  const std::uint64_t byHandle = folder.byHandle();
  // The handle is used alone, because it is equal on all login nodes. A user's jobs then stay in
  // one bucket, wherever they were submitted.
  if (byHandle != 0) return {.onNetwork = byHandle};
  return {folder.onHost(boot), folder.byChangeTime()};
}

FolderIdentity identityAt(const std::string& path, const std::string& boot) {
  if (const std::optional<OpenFolder> folder = OpenFolder::at(AT_FDCWD, path))
    return identityOf(*folder, boot);
  return errno == ENOENT || errno == ENOTDIR ? kNoSuchFolder : FolderIdentity{};
}

}  // namespace

FolderIdentity identifyFolder(const std::string& path) { return identityAt(path, bootId()); }

bool areSameFolder(const FolderIdentity& first, const FolderIdentity& second) {
  return (first.onHost != 0 && first.onHost == second.onHost) ||
         (first.onNetwork != 0 && first.onNetwork == second.onNetwork);
}

std::uint64_t lastingIdentityOf(const std::string& path) {
  const std::optional<OpenFolder> folder = OpenFolder::at(AT_FDCWD, path);
  if (!folder) return 0;
  const std::uint64_t byHandle = folder->byHandle();
  return byHandle != 0 ? byHandle : folder->onHost(bootId());
}

FolderSurvey surveyFolders(const std::string& wanted, bool mayBeMadeLater,
                           const std::string& home) {
  const std::string boot = bootId();
  FolderSurvey survey{
      .folder = wanted, .home = home, .identities = {.home = identityAt(home, boot)}};
  std::optional<OpenFolder> folder = OpenFolder::at(AT_FDCWD, survey.folder);
  while (!folder && (errno == ENOENT || errno == ENAMETOOLONG) && mayBeMadeLater &&
         survey.folder.size() > 1) {
    survey.folder.resize(std::max<std::size_t>(survey.folder.rfind('/'), 1));
    folder = OpenFolder::at(AT_FDCWD, survey.folder);
  }
  if (folder) survey.identities.folder = identityOf(*folder, boot);
  survey.identities.fileSystem = folder ? folder->device() | std::uint64_t{1} << 63U : 1;
  return survey;
}

}  // namespace ferry
