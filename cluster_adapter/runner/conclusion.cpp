#include "cluster_adapter/runner/conclusion.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/runner/job/job_files.h"
#include "cluster_adapter/runner/job/output_in_copy.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

constexpr char kHeartbeatByte = '.';
constexpr char kSucceeded = 'Y';

std::uint64_t syncOutput(const AttemptFolder& folder, Part part, RunResult& result) {
  const std::string path = outputPath(folder.path(), part);
  const Fd file = openSpooled(path);
  const std::uint64_t size = sizeOf(file);
  if (size > 0 && ::fsync(file.get()) != 0 && errno != EINVAL && result.reason == EndReason::None) {
    result.message =
        "its output could not be written to the spool: " + std::generic_category().message(errno);
    result.reason = EndReason::Data;
  }
  return size;
}

EndedRun endedRunOf(const JobManifest& manifest, const RunStatus& status) {
  return {.spec = manifest.spec,
          .details = manifest.details,
          .placement = {.key = manifest.key,
                        .cluster = manifest.cluster,
                        .queue = manifest.queue,
                        .execution = {.phase = Phase::Ended,
                                      .account = manifest.account.name,
                                      .start = status.start,
                                      .result = status.result}}};
}

// Runs `work` in a child process, which is killed if it gives no heartbeat for `patience`.
bool succeedsInChild(const std::function<bool(const Heartbeat&)>& work, Millis patience,
                     const Heartbeat& heartbeat) {
  Pipe ends = makePipe();
  const Fd news = std::move(ends.reading);
  Fd childEnd = std::move(ends.writing);
  const pid_t child = ::fork();
  if (child == 0) {
    // The child keeps the reading end too, so it carries on if its parent dies.
    ::fcntl(childEnd.get(), F_SETFL, O_NONBLOCK);
    const auto tell = [&](char what) { std::ignore = ::write(childEnd.get(), &what, 1); };
    if ([&]() noexcept { return work([&] { tell(kHeartbeatByte); }); }()) tell(kSucceeded);
    ::_exit(0);
  }
  childEnd = Fd();
  pollfd waited{.fd = news.get(), .events = POLLIN};
  while (TEMP_FAILURE_RETRY(::poll(&waited, 1, static_cast<int>(patience.count()))) > 0) {
    char what = 0;
    if (::read(news.get(), &what, 1) != 1 || what != kHeartbeatByte) return what == kSucceeded;
    heartbeat();
  }
  if (child > 0) ::kill(child, SIGKILL);
  return false;
}

// If delivery fails here, the origin delivers instead. It cannot know what was written here, so
// that is removed.
bool deliverOrWithdraw(const AttemptFolder& folder, const Assignment& assignment,
                       const RunStatus& status, const Heartbeat& heartbeat) {
  const EndedRun job = endedRunOf(assignment.manifest, status);
  // Only half is used, so that a helper that runs this gives up before its gateway times it out.
  const Millis patience = assignment.patience / 2;
  const ReturnedLinks links(UserSpool{parentOf(folder.path())});
  const auto deliver = [&](const Heartbeat& moving) {
    return deliverOutput(job, assignment.script, folder.path(), links, OnFailure::Stop, moving)
        .empty();
  };
  if (succeedsInChild(deliver, patience, heartbeat)) return true;
  heartbeat();
  const auto withdraw = [&](const Heartbeat& moving) {
    withdrawOutput(job, assignment.script, folder.path(), links, moving);
    return true;
  };
  succeedsInChild(withdraw, patience, heartbeat);
  return false;
}

// Each file is copied by its own process, so that a path that hangs does not block the others.
void sendFilesBack(const AttemptFolder& folder, const Assignment& assignment, RunStatus& status,
                   const Heartbeat& heartbeat) {
  // A helper that takes over from a dead runner reads the manifest as the gateway wrote it, without
  // what the runner found out about the job's folders.
  JobManifest manifest = assignment.manifest;
  manifest.sight = status.start.sight;
  manifest.workspaceCopy = status.start.workspaceCopy;
  const std::vector<FileCopy>& copies = manifest.details.copies;
  RunResult& result = status.result.value();
  const auto inChild = [&](const std::function<void(const Heartbeat&)>& work) {
    const auto attempt = [&](const Heartbeat& moving) {
      try {
        work(moving);
        return true;
      } catch (const std::system_error&) {
        return false;
      }
    };
    succeedsInChild(attempt, assignment.patience / 2, heartbeat);
    heartbeat();
  };
  result.returned.clear();
  for (std::uint32_t copy = 0; returnsFiles(result) && copy < copies.size(); ++copy) {
    const JobFile file(folder, manifest, status.start, {Part::CopyIn, copy});
    if (copies[copy].after) inChild([&](const Heartbeat& moving) { file.sendBack(moving); });
    result.returned.push_back(file.outcome());
  }
  inChild([&](const Heartbeat&) { tidyFiles(folder, manifest, status.start); });
}

// If this fails, the origin asks for the changes all the same, and then learns of the failure.
bool isWorkspaceUnchanged(const AttemptFolder& folder, const AttemptKey& key,
                          const Heartbeat& heartbeat) try {
  const WorkingCopy copy = workspaceCopyIn(folder);
  copy.endUse();
  return copy.recordChanges(scratchFolder(folder, key), heartbeat).tree.entries.size() == 1;
} catch (const std::runtime_error&) {
  return false;
}

bool areFilesHome(const JobDetails& details, const RunStatus& status) {
  const Execution execution{.start = status.start, .result = status.result};
  return !owesLeftovers(details, execution) && !owesChanges(details, execution) &&
         std::ranges::all_of(status.result.value().returned, [](const ReturnedFile& file) {
           return file.problem.empty() && !awaitsFetching(file);
         });
}

}  // namespace

void conclude(const AttemptFolder& folder, const Assignment& assignment, RunStatus status,
              const Heartbeat& heartbeat) {
  const JobManifest& manifest = assignment.manifest;
  RunResult& result = status.result.value();
  result.outputBytes = syncOutput(folder, Part::Output, result);
  result.errorBytes = syncOutput(folder, Part::Error, result);
  if (!manifest.details.copies.empty() ||
      (status.start.scratch && !programOf(manifest.spec, manifest.details).empty())) {
    folder.writeEnded(status);
    sendFilesBack(folder, assignment, status, heartbeat);
  }
  if (status.start.workspaceCopy) {
    folder.writeEnded(status);
    hideOutputInCopy(folder, manifest, status.start);
    result.workspaceUnchanged = isWorkspaceUnchanged(folder, manifest.key, heartbeat);
  }
  result.scratchKept = status.start.scratch ? !removeIfUnused(folder, manifest)
                                            : status.start.workspaceCopy &&
                                                  exists(scratchFolder(folder, manifest.key));
  const std::string& output = manifest.details.output.path;
  if (manifest.deliverOutput && output == kNullDevice && !separatesError(manifest.details)) {
    result.delivered = true;
  } else if (manifest.deliverOutput && !output.empty() && areFilesHome(manifest.details, status)) {
    // Otherwise the origin delivers: it keeps the output of a job with no -o, and its report must
    // say what became of files that are not yet back.
    folder.writeEnded(status);
    result.delivered = deliverOrWithdraw(folder, assignment, status, heartbeat);
  }
  folder.writeResult(status);
}

}  // namespace ferry
