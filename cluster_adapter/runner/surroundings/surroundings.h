// What a job's processes find around them on a node: its copy of the workspace, and its container.
#pragma once

#include <optional>

#include "cluster_adapter/cache/working_copy.h"
#include "cluster_adapter/runner/surroundings/mount_points.h"
#include "cluster_adapter/spool/attempt_folder.h"

namespace ferry {

// The runner program's argument for `ferry-runner --enter FOLDER WORKDIR WORD...`, which runs the
// words in the surroundings of the attempt in that folder.
inline constexpr std::string_view kEnterArgument = "--enter";
[[noreturn]] void enterSurroundings(std::span<const std::string> arguments);

WorkingCopy workspaceCopyIn(const AttemptFolder& folder);

// Where the spool has a path that the job is given in its copy of the workspace. Any other path is
// returned as it is.
std::string pathOnDisk(const AttemptFolder& folder, const JobManifest& manifest,
                       const std::string& path);

// Replaces this process by one of the job's. Throws std::exception.
[[noreturn]] void executeInJob(const AttemptFolder& folder, const Assignment& assignment,
                               JobCommand command);

// The same without any surroundings.
[[noreturn]] void execute(JobCommand command);

// The runner holds this from before its claim until the job's processes have ended.
class Surroundings {
 public:
  // It may take long, and sets the manifest's `workspaceCopy`. `manifest.sight` must hold the
  // result of lookAtFolders().
  Surroundings(const AttemptFolder& folder, Assignment& assignment);

  // True if the job needs a copy of its workspace, and has been given none.
  [[nodiscard]] bool lacksCopy() const { return lacksCopy_; }
  // What else keeps the job from running on this node, if anything.
  [[nodiscard]] std::optional<Cause> obstacle() const { return obstacle_; }

 private:
  std::optional<MountPoints> mountPoints_;
  bool lacksCopy_ = false;
  std::optional<Cause> obstacle_;
};

// For a process that the runner did not start: the assignment, with what the runner has decided.
// Throws std::runtime_error if there is none.
Assignment assignmentOfRunningJob(const AttemptFolder& folder);

}  // namespace ferry
