#include "cluster_adapter/runner/runner.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/conclusion.h"
#include "cluster_adapter/runner/job/remote_locks.h"
#include "cluster_adapter/runner/job/temporary_folder.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/limits/process_limits.h"
#include "cluster_adapter/runner/post_exec.h"
#include "cluster_adapter/runner/processes/stop_follower.h"
#include "cluster_adapter/runner/supervisor.h"
#include "cluster_adapter/runner/surroundings/container.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/host.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

// How long a result waits for room in a full spool, or for its server to return.
constexpr Millis kResultPatience = std::chrono::hours(1);
constexpr Millis kResultRetryTime = Seconds(1);

// Once the claim is taken, nothing but SIGKILL may end this process without a result.
void blockSignals() {
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t all{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
}

struct Supervised {
  RunStatus ended;
  Millis timeRun{};
};

Supervised supervise(const AttemptFolder& folder, Assignment& assignment, Sentinel& sentinel,
                     std::optional<TemporaryFolder>& temporary) try {
  JobManifest& manifest = assignment.manifest;
  if (manifest.workspaceCopy) workspaceCopyIn(folder).beginUse();
  const bool wantsTemporary = !manifest.temporaryFolders.variable.empty();
  if (wantsTemporary || manifest.details.setup.limitsEachHost) {
    const std::size_t hosts = allocationOf(manifest, variablesOf(ownEnvironment())).size();
    sumHostLimits(manifest, hosts);
    // Neither another host nor a container would have the folder.
    if (wantsTemporary && hosts == 1 && !manifest.details.container.isSet())
      temporary.emplace(manifest);
  }
  Supervisor supervisor(folder, assignment, sentinel);
  return {supervisor.run(), supervisor.timeRun()};
} catch (const std::exception& error) {
  return {{.start = plannedStart(assignment.manifest, 0),
           .result = RunResult{
               .time = wallNow(), .reason = EndReason::StartFailed, .message = error.what()}}};
}

void concludePatiently(const AttemptFolder& folder, const Assignment& assignment,
                       const RunStatus& status) {
  const SteadyTime deadline = steadyNow() + kResultPatience;
  while (true) {
    try {
      conclude(folder, assignment, status, [] {});
      return;
    } catch (const std::system_error&) {
      if (folder.isGone() || steadyNow() > deadline) throw;
    }
    // The job itself may have filled the spool, and this frees a little of it.
    for (const std::string_view name : {kScriptFile, kHostsFile}) {
      ::unlink(folder.file(name).c_str());
    }
    std::this_thread::sleep_for(kResultRetryTime);
  }
}

}  // namespace

void runAttempt(const std::string& path) {
  const AttemptFolder folder(std::filesystem::absolute(path));
  ::umask(S_IRWXG | S_IRWXO);
  std::optional<Assignment> assignment = folder.assignment();
  if (!assignment) {
    if (!exists(folder.path())) return;
    throw std::runtime_error(folder.path() + " holds no job that this version can read");
  }
  if (::geteuid() == 0 && assignment->manifest.account.uid) {
    throw std::runtime_error(folder.path() + " holds a user's job, which must not run as root");
  }
  // These steps may block for long, so they come before the claim, while the gateway can still
  // recall the job.
  JobManifest& manifest = assignment->manifest;
  manifest.sight = lookAtFolders(manifest);
  if (needsItsFolders(*manifest.spec.jobClass, manifest.mobility) &&
      manifest.sight != FolderVisibility::Same)
    return folder.claimToDecline(manifest.sight);
  std::optional<Surroundings> surroundings(std::in_place, folder, *assignment);
  if (surroundings->lacksCopy()) return folder.claimToDecline(FolderVisibility::OtherFolder);
  if (const std::optional<Cause> obstacle = surroundings->obstacle())
    return folder.claimToDecline(*obstacle);
  const Fd results = lockResults(folder, manifest);
  blockSignals();
  std::optional<StopFollower> follower;
  if (backendNode(manifest.adapter).signalsOnlyFirstGroup()) follower.emplace();
  if (!folder.claimAsRunner()) return;

  Sentinel sentinel(folder);
  std::optional<TemporaryFolder> temporary;
  auto [ended, timeRun] = supervise(folder, *assignment, sentinel, temporary);
  runPostExec(folder, *assignment, timeRun, ended);
  surroundings.reset();
  if (ended.result.value().reason != EndReason::None) removeContainers(folder, *assignment);
  concludePatiently(folder, *assignment, ended);
}

}  // namespace ferry
