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

// One file serves all paths, each with a byte of its own. Taking them in order rules out deadlock.
Fd lockBytes(const AttemptFolder& folder, const std::set<off_t>& offsets) {
  if (offsets.empty()) return {};
  const std::string path = pathIn(parentOf(folder.path()), "remote-locks");
  Fd file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  for (const off_t offset : offsets) {
    struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
    TEMP_FAILURE_RETRY(::fcntl(file.get(), F_OFD_SETLKW, &byte));
  }
  return file;
}

}  // namespace

Fd lockForPlacing(const AttemptFolder& folder, const std::string& path) {
  return lockBytes(folder, {lockOffsetOf("in", path)});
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
