#include "cluster_adapter/runner/surroundings/surroundings.h"

#include <unistd.h>

#include <cerrno>

#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/surroundings/container.h"
#include "cluster_adapter/runner/surroundings/workspace_mount.h"
#include "cluster_adapter/spool/spooled_file.h"
#include "platform/host.h"
#include "platform/spawn.h"

namespace ferry {
namespace {}  // namespace

WorkingCopy workspaceCopyIn(const AttemptFolder& folder) {
  return WorkingCopy(spooledPath(folder.path(), {Part::Workspace}));
}

std::string pathOnDisk(const AttemptFolder& folder, const JobManifest& manifest,
                       const std::string& path) {
  const std::optional<std::string> inside =
      manifest.workspaceCopy ? pathInWorkspace(manifest.details.workspace, path) : std::nullopt;
  if (!inside) return path;
  const std::string tree = workspaceCopyIn(folder).tree();
  return (inside->empty() ? tree : pathIn(tree, *inside)) + (path.ends_with('/') ? "/" : "");
}

void execute(JobCommand command) {
  checked(::chdir(command.workDir.c_str()), command.workDir);
  std::vector<char*> environment = nullTerminated(command.environment);
  // The search for the program reads this process's own PATH.
  environ = environment.data();
  ::execvp(command.program.c_str(), nullTerminated(command.words).data());
  if (errno == E2BIG) throwErrno("the environment is too large for this host");
  throwErrno((command.words.front().starts_with('-') ? "the login shell " : "") + command.program);
}

void executeInJob(const AttemptFolder& folder, const Assignment& assignment, JobCommand command) {
  const JobManifest& manifest = assignment.manifest;
  if (manifest.details.container.isSet())
    executeInContainer(folder, assignment, std::move(command));
  if (manifest.workspaceCopy) mountWorkspace(folder, manifest.details.workspace);
  execute(std::move(command));
}

Surroundings::Surroundings(const AttemptFolder& folder, Assignment& assignment) {
  JobManifest& manifest = assignment.manifest;
  const Workspace& workspace = manifest.details.workspace;
  if (!workspace.root.empty() && manifest.mobility >= Mobility::Portable &&
      !seesWorkspace(manifest, manifest.sight)) {
    manifest.workspaceCopy = SpooledFile(folder.path(), {Part::Workspace}).whole().has_value();
    lacksCopy_ = !manifest.workspaceCopy;
  }
  if (lacksCopy_) return;
  if (manifest.workspaceCopy) mountPoints_.emplace(folder, workspace);
  if (manifest.details.container.isSet()) {
    if (!wakeRuntime(folder, assignment)) obstacle_ = Cause::NodeLacksRuntime;
  } else if (manifest.workspaceCopy && !canMountWorkspace(folder, workspace)) {
    obstacle_ = Cause::NodeCannotMountWorkspace;
  }
}

Assignment assignmentOfRunningJob(const AttemptFolder& folder) {
  std::optional<Assignment> assignment = folder.assignment();
  if (!assignment) throw std::runtime_error("there is no running job in " + folder.path());
  JobManifest& manifest = assignment->manifest;
  manifest.workspaceCopy =
      !manifest.details.workspace.root.empty() && workspaceCopyIn(folder).isInUse();
  return std::move(*assignment);
}

void enterSurroundings(std::span<const std::string> arguments) {
  if (arguments.size() < 3) throw std::runtime_error("--enter needs a job, a folder and a command");
  const AttemptFolder folder(arguments[0]);
  const Assignment assignment = assignmentOfRunningJob(folder);
  std::optional<MountPoints> mountPoints;
  if (assignment.manifest.workspaceCopy)
    mountPoints.emplace(folder, assignment.manifest.details.workspace);
  executeInJob(folder, assignment,
               {.program = arguments[2],
                .words = {arguments.begin() + 2, arguments.end()},
                .environment = ownEnvironment(),
                .workDir = arguments[1]});
}

}  // namespace ferry
