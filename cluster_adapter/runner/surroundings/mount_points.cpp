#include "cluster_adapter/runner/surroundings/mount_points.h"

#include <unistd.h>

#include <filesystem>

#include "cluster_adapter/cache/cache_folder.h"
#include "cluster_adapter/runner/job/remote_locks.h"
#include "platform/files/ignore_patterns.h"

namespace ferry {
namespace {

// The note says that Ferry made the folder. It is named by the folder's identity, since the same
// path may be the user's own folder on another node.
std::string mountPointNote(const AttemptFolder& folder, const std::string& path) {
  return pathIn(parentOf(folder.path()), "mount-points/" + hexName(lastingIdentityOf(path)));
}

// A folder and its note come and go in two steps. A job that looked in between would take the
// folder for the user's own, and would not keep other jobs from removing it.
Fd lockNotes(const AttemptFolder& folder) { return lockForPlacing(folder, "mount-points"); }

}  // namespace

std::string firstAbsentPart(const AttemptFolder& folder, const std::string& path) {
  std::string part;
  for (const std::string& name : componentsOf(path)) {
    part += '/' + name;
    std::error_code unknown;
    if (!std::filesystem::is_directory(part, unknown) ||
        (readNote(mountPointNote(folder, part)) == hexName(digestOf(part)) &&
         std::filesystem::is_empty(part, unknown)))
      return part;
  }
  return "";
}

MountPoints::MountPoints(const AttemptFolder& folder, const Workspace& workspace)
    : folder_(folder) {
  const Fd notes = lockNotes(folder);
  for (const std::string& path : {workspace.root, workspace.alias}) {
    const std::string absent = firstAbsentPart(folder, path);
    if (absent.empty() || (!held_.empty() && held_.front().first == absent)) continue;
    held_.emplace_back(absent, shareMountPoint(folder, absent));
    if (::mkdir(absent.c_str(), S_IRWXU) != 0) continue;
    const std::string note = mountPointNote(folder, absent);
    ::mkdir(parentOf(note).c_str(), S_IRWXU);
    std::ignore = ::symlink(hexName(digestOf(absent)).c_str(), note.c_str());
  }
}

// Removing a folder would detach what another job has mounted on it.
MountPoints::~MountPoints() {
  if (held_.empty()) return;
  const Fd notes = lockNotes(folder_);
  for (auto& [path, shared] : held_) {
    shared = Fd();
    const Fd alone = tryLockMountPoint(folder_, path);
    const std::string note = mountPointNote(folder_, path);
    struct stat noted{};
    if (alone && ::lstat(note.c_str(), &noted) == 0 && ::rmdir(path.c_str()) == 0)
      ::unlink(note.c_str());
  }
}

}  // namespace ferry
