// Locks that keep one user's jobs from using the same REMOTE file of `bsub -f` at once, where it
// lies outside their private folders, and from removing each other's mount points.
#pragma once

#include <string>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Each call waits for the lock, which lasts as long as the descriptor. On a spool without locks,
// jobs do not wait.

// Hold this while an input is copied to `path`.
Fd lockForPlacing(const AttemptFolder& folder, const std::string& path);

// Hold this for the whole run. It locks every such REMOTE that is copied back under another name.
Fd lockResults(const AttemptFolder& folder, const JobManifest& manifest);

// Hold this while something is mounted at `path`. Other jobs may hold it too.
Fd shareMountPoint(const AttemptFolder& folder, const std::string& path);
// Empty unless it is certain that no job holds that. It does not wait.
Fd tryLockMountPoint(const AttemptFolder& folder, const std::string& path);

}  // namespace ferry
