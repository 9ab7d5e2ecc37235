// Where a job runs: in its own folder if this node sees that, or else in a private one.
#pragma once

#include <stdexcept>
#include <string>

#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// A failure to start the command that has a more specific EndReason than StartFailed.
class StartFailure : public std::runtime_error {
 public:
  StartFailure(EndReason reason, const std::string& message)
      : std::runtime_error(message), reason_(reason) {}

  [[nodiscard]] EndReason reason() const { return reason_; }

 private:
  EndReason reason_;
};

// Checks whether this node has the same job folder and home folder as the origin. It may hang on
// those paths.
FolderVisibility lookAtFolders(const JobManifest& manifest);

// Whether this node has the job's workspace itself, given what lookAtFolders() has found. Its
// user's home folder may differ.
bool seesWorkspace(const JobManifest& manifest, FolderVisibility sight);

// Enters the folder where the job is to run, and notes it in `start`. `manifest.sight` must hold
// the result of lookAtFolders(). Throws StartFailure, or std::system_error for trouble with the
// spool.
void enterWorkFolder(const AttemptFolder& folder, const JobManifest& manifest, RunStart& start);

// The value of LSB_OUTDIR. A job in a private folder on another disk gets that folder, since the
// path of -outdir would name other files there.
std::string outputDirOf(const JobManifest& manifest, const RunStart& start);
// Makes that folder, if the job has -outdir. Throws std::system_error.
void makeOutputDir(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start);

std::string scratchFolder(const AttemptFolder& folder, const AttemptKey& key);

// Removes a private folder that holds nothing but the working folder. False if it stays.
bool removeIfUnused(const AttemptFolder& folder, const JobManifest& manifest);

}  // namespace ferry
