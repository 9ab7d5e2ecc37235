// Shows a job in a copy of its workspace its -o and -e files, which are written at the origin only
// when it ends. Otherwise it could not read them, and what it added to them would be overwritten.
#pragma once

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// In the job's first process. It makes the files' folders, and a file that is to be overwritten
// becomes a second name of the spool's. Throws std::system_error.
void showOutputInCopy(const AttemptFolder& folder, const JobManifest& manifest,
                      const RunStart& start);

// Puts back what those names hid, so that they do not count among the job's changes.
void hideOutputInCopy(const AttemptFolder& folder, const JobManifest& manifest,
                      const RunStart& start);

}  // namespace ferry
