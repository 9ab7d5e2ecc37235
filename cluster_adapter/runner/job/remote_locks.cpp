#include "cluster_adapter/runner/job/remote_locks.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "platform/hash.h"

namespace ferry {
namespace {

off_t lockOffsetOf(std::string_view purpose, const std::string& path) {
  const std::string normal = std::filesystem::path(path).lexically_normal();
  return static_cast<off_t>(digestOf(std::string(purpose) + normal) >> 2U);
}

// One file serves all paths, each with a byte of its own.
Fd openLocks(const AttemptFolder& folder) {
  const std::string path = pathIn(parentOf(folder.path()), "remote-locks");
  return Fd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

bool lockByte(const Fd& locks, int command, short kind, off_t offset) {
  struct flock byte{.l_type = kind, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  return TEMP_FAILURE_RETRY(::fcntl(locks.get(), command, &byte)) == 0;
}

// Taking them in order rules out deadlock.
Fd lockBytes(const AttemptFolder& folder, const std::set<off_t>& offsets) {
  if (offsets.empty()) return {};
  Fd file = openLocks(folder);
  for (const off_t offset : offsets) lockByte(file, F_OFD_SETLKW, F_WRLCK, offset);
  return file;
}

}  // namespace

Fd lockForPlacing(const AttemptFolder& folder, const std::string& path) {
  return lockBytes(folder, {lockOffsetOf("in", path)});
}

Fd shareMountPoint(const AttemptFolder& folder, const std::string& path) {
  Fd locks = openLocks(folder);
  lockByte(locks, F_OFD_SETLKW, F_RDLCK, lockOffsetOf("mount", path));
  return locks;
}

Fd tryLockMountPoint(const AttemptFolder& folder, const std::string& path) {
  Fd locks = openLocks(folder);
  return lockByte(locks, F_OFD_SETLK, F_WRLCK, lockOffsetOf("mount", path)) ? std::move(locks)
                                                                            : Fd();
}

Fd lockResults(const AttemptFolder& folder, const JobManifest& manifest) {
  const JobDetails& details = manifest.details;
  std::set<off_t> offsets;
  for (const FileCopy& copy : details.copies) {
    const bool outside =
        !isRelativeJobPath(copy.remote) || runsInExecutorsFolder(details, manifest.mobility);
    if (!copy.after || !outside || copy.remote == copy.local || namesPrinted(copy, details))
      continue;
    const std::string workDir = wantedWorkDir(manifest.key, manifest.spec, details);
    offsets.insert(lockOffsetOf(
        "back", resolveJobFile(copy.remote, manifest.key, workDir, manifest.account.home)));
  }
  return lockBytes(folder, offsets);
}

}  // namespace ferry
