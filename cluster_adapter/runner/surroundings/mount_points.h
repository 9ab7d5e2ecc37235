// Makes the folders at which a job's copy of its workspace is to be shown, if this node lacks them.
#pragma once

#include <string>
#include <vector>

#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/files/folder_identity.h"

namespace ferry {

// Several of a user's jobs may need the same folder, and the last to end removes it. A folder that
// the user cannot make is no failure; see workspace_mount.h.
class MountPoints {
 public:
  MountPoints(const AttemptFolder& folder, const Workspace& workspace);
  MountPoints(const MountPoints&) = delete;
  MountPoints& operator=(const MountPoints&) = delete;
  ~MountPoints();

 private:
  const AttemptFolder& folder_;
  std::vector<std::pair<std::string, Fd>> held_;  // Each folder, and a shared lock on it.
};

// The shortest part of the path that is not a folder here, or that is one only as a mount point.
// Empty if the whole path is a folder of this node's own.
std::string firstAbsentPart(const AttemptFolder& folder, const std::string& path);

}  // namespace ferry
