// Makes one user's jobs take turns at a REMOTE that lies outside their private folders.
#pragma once

#include <string>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// Each call waits for the lock, which lasts as long as the descriptor. On a spool without locks,
// jobs do not wait.

// For the time that it takes to put an input there.
Fd lockForPlacing(const AttemptFolder& folder, const std::string& path);

// For a whole run: every such REMOTE that the job brings back under another name.
Fd lockResults(const AttemptFolder& folder, const JobManifest& manifest);

}  // namespace ferry
