// Locks that keep one user's jobs from using the same REMOTE file of `bsub -f` at once, where it
// lies outside their private folders.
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

}  // namespace ferry
