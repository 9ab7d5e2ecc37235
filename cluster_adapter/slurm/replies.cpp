#include "cluster_adapter/slurm/replies.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>

#include "cluster_adapter/slurm/fields.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "schema/bounds.h"

namespace ferry::slurm {
namespace {

constexpr Seconds kLaunchTime{2};

std::string formatOf(WordList fields, std::string_view mark) {
  std::string format;
  for (const std::string_view field : fields)
    format += fmt::format("{}{}:{}", format.empty() ? "" : ",", field, mark);
  return format;
}

template <std::size_t Count>
std::array<std::string_view, Count> takeFields(std::string_view& text, std::string_view mark) {
  std::array<std::string_view, Count> fields;
  for (std::string_view& field : fields) field = takeField(text, mark);
  return fields;
}

// squeue prints a status of wait() up to 22.05, and `code:signal` from 23.02 on.
int waitStatusOf(std::string_view text) {
  constexpr int kCodeShift = 8;
  const bool isPair = mentions(text, {":"});
  const std::uint32_t first = leadingNumber(takeField(text, ":"));
  return static_cast<int>(isPair ? (first << kCodeShift) | leadingNumber(text) : first);
}

// Empty unless the folder is right below that user's part of the spool.
std::string_view attemptIn(std::string_view folder, std::string_view spoolDir, Uid user) {
  const std::string start = UserSpool::of(spoolDir, user).root + '/';
  if (!folder.starts_with(start)) return "";
  folder.remove_prefix(start.size());
  return mentions(folder, {"/"}) ? "" : folder;
}

void describe(ListedJob& job, std::string_view state, std::string_view reason, int waitStatus,
              bool endedAtLaunch) {
  if (isOneOf(state, {"PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED",
                      "RESV_DEL_HOLD", "EXPEDITING", "SPECIAL_EXIT"})) {
    job.state = BackendState::Pending;
    if (reason != "None") job.reason = reason;
    if (state == "CONFIGURING") job.reason = "its nodes are starting up";
  } else if (state == "CANCELLED" && endedAtLaunch) {
    // A node also cancels a job that it cannot launch and may not requeue, so this may be no user's
    // doing.
    job.state = BackendState::Absent;
    job.cancelled = true;
    job.reason = fmt::format("Slurm job {} ended as CANCELLED", job.backendId);
  } else if (isOneOf(state, {"CANCELLED", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY", "PREEMPTED"})) {
    job.state = BackendState::Cancelled;
    job.reason = fmt::format("Slurm job {} ended as {}", job.backendId, state);
  } else if (isOneOf(state, {"COMPLETED", "FAILED", "NODE_FAIL", "BOOT_FAIL", "REVOKED"})) {
    const bool notRun = WIFEXITED(waitStatus) && WEXITSTATUS(waitStatus) >= 126;
    job.state = BackendState::Absent;
    job.reason = fmt::format("Slurm job {} ended as {}{}", job.backendId, state,
                             notRun ? "; its node could not run RUNNER" : "");
    job.workerFailed = state == "NODE_FAIL" || state == "BOOT_FAIL";
    if (state == "FAILED" && waitStatus == SIGKILL)
      job.reason += "; its runner was killed, perhaps for the job's memory";
    if (state == "COMPLETED") job.reason += " with no result; its node may not see SPOOL_DIR";
  } else {
    job.state = BackendState::Active;
    job.suspended = isOneOf(state, {"SUSPENDED", "STOPPED"});
  }
}

// The elements of a pending array that could run at once, from `1-9:2,20%4`. Other jobs have `N/A`.
std::uint64_t elementsOf(std::string_view tasks) {
  std::uint64_t count = 0;
  for (std::string_view range : partsOf(takeField(tasks, "%"), ",")) {
    const std::uint32_t first = leadingNumber(takeField(range, "-"));
    const std::uint32_t last = std::max(leadingNumber(takeField(range, ":")), first);
    count += (last - first) / std::max(leadingNumber(range), 1U) + 1;
  }
  const std::uint64_t throttle = leadingNumber(tasks);
  return std::max<std::uint64_t>(throttle == 0 ? count : std::min(count, throttle), 1);
}

// `200M` or `1.50G`.
std::uint64_t bytesOf(std::string_view size) {
  const std::size_t unit = std::string_view("KMGTP").find(size.empty() ? ' ' : size.back());
  if (unit == std::string_view::npos) return 0;
  const double bytes = leadingNumber<double>(size) * std::pow(bounds::kKiB, unit + 1);
  return bytes > 0 && bytes < 0x1p62 ? static_cast<std::uint64_t>(bytes) : 0;
}

// `resources` is a list such as `cpu=4,mem=2G,node=1,gres/gpu=1`.
Grant grantOf(std::string_view nodes, std::string_view cpus, std::string_view resources) {
  Grant grant{std::string(nodes), leadingNumber(cpus)};
  for (std::string_view amount : partsOf(resources, ",")) {
    const std::string_view name = takeField(amount, "=");
    if (name == "mem") grant.memoryBytes = bytesOf(amount);
    if (name == "gres/gpu") grant.gpus = leadingNumber(amount);
  }
  return grant;
}

// Slurm's own last word on a submission. The lines before it may be a plugin's, and say anything.
std::string_view verdictIn(std::string_view errors) {
  const std::size_t start = errors.rfind("Batch job submission failed: ");
  return start == std::string_view::npos ? errors : errors.substr(start);
}

// Whether the request or its answer may have been lost on the way.
bool isTransportError(std::string_view error) {
  return mentions(error, {"Unable to contact slurm controller",
                          "Socket timed out",
                          "Connection timed out",
                          "Connection refused",
                          "Connection reset by peer",
                          "Connection rejected by handler",
                          "Connection forced closed",
                          "Communication connection failure",
                          "Communication shutdown failure",
                          "Message send failure",
                          "Message receive failure",
                          "Unexpected message received",
                          "Unexpected missing socket error",
                          "Zero Bytes were transmitted",
                          "Header lengths are longer",
                          "Transport endpoint is not connected",
                          "Protocol authentication error",
                          "Invalid authentication credential",
                          "Authentication credential expired",
                          "Resource temporarily unavailable",
                          "in standby mode",
                          "Broken pipe"});
}

}  // namespace

std::vector<std::string> retryingWords() {
  return {"job queue full", "temporarily unable to accept job",
          "Job creation temporarily disabled"};
}

BackendStatus submissionOf(const CommandOutcome& outcome) {
  constexpr std::string_view kWordy = "Submitted batch job ";
  // A site's own wrapper or plugin may print lines first.
  for (std::string_view rest = outcome.out; outcome.succeeded() && !rest.empty();) {
    std::string_view line = takeField(rest, "\n");
    const bool wordy = line.starts_with(kWordy);
    if (wordy) line.remove_prefix(kWordy.size());
    const std::string_view id = takeField(line, wordy ? " " : ";");
    if (id == std::to_string(leadingNumber(id)))
      return {.state = BackendState::Pending, .backendId = std::string(id)};
  }
  for (const std::string& words : retryingWords()) {
    if (mentions(outcome.err, {words})) return refusedForNow(words);
  }
  const std::string_view limit = firstMentioned(
      outcome.err,
      {"QOSMaxSubmitJobPerUserLimit", "QOSGrpSubmitJobsLimit", "AssocMaxSubmitJobLimit",
       "AssocGrpSubmitJobsLimit", "MaxSubmitJobsPerAccount", "MaxJobCount limit reached",
       "Rate limit exceeded, please retry", "Required partition not available"});
  if (!limit.empty()) return refusedForNow(limit);
  if (outcome.exitCode.value_or(0) == 0 || isTransportError(verdictIn(outcome.err)))
    return {.problem = outcome.complaint()};
  return {.state = BackendState::Absent, .reason = outcome.complaint()};
}

std::string federatedName(std::string_view text) {
  takeField(text, "Self:");
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::string(takeField(text, ":"));
}

std::string jobFormat(std::string_view mark) {
  return formatOf(
      {"JobID", "UserID", "State", "exit_code", "NumCPUs", "Partition", "Name", "Comment", "Reason",
       "NodeList", "TimeUsed", "GroupID", "WorkDir", "StartTime", "ArrayTaskID", "tres-alloc"},
      mark);
}

std::optional<Queue> queueOf(std::string_view text, std::string_view mark,
                             std::string_view spoolDir) {
  Queue queue;
  while (!text.empty()) {
    auto [id, user, state, status, cpus, partitions, name, comment, reason, nodes, used, group,
          folder, start, elements, resources] = takeFields<16>(text, mark);
    if (!text.starts_with('\n') || leadingNumber(id) == 0) return std::nullopt;
    text.remove_prefix(1);
    const std::string_view attempt = attemptIn(folder, spoolDir, {leadingNumber(user)});
    ListedJob& job = queue.jobs.emplace_back(ListedJob{
        std::string(attempt.empty() ? name : attempt), std::string(user), std::string(id)});
    if (job.tag != name) queue.names[job.backendId] = name;
    if (state == "RUNNING" && !attempt.empty())
      queue.grants[job.tag] = grantOf(nodes, cpus, resources);
    // A job that its node cancelled at launch may show a long run time, if the controller was down.
    // Its script never ran, so it is recognised by its status of 0.
    const int waitStatus = waitStatusOf(status);
    describe(job, state, reason.substr(0, bounds::kNameBytes), waitStatus,
             !nodes.empty() && (durationOf(used) <= kLaunchTime || waitStatus == 0));
    if (state == "PENDING") job.start = WallTime(Seconds(leadingNumber(start)));
    if (comment == kComment && !attempt.empty()) {
      const Gid gid{leadingNumber(group)};
      job.owner = {.name = job.user, .uid = {leadingNumber(user)}, .gid = gid, .groups = {gid}};
    }
    if (state == "PENDING" && comment != kComment && attempt.empty() &&
        isOneOf(reason, {"Resources", "Priority", "None"}))
      queue.othersWaiting[std::string(takeField(partitions, ","))] +=
          leadingNumber(cpus) * elementsOf(elements);
  }
  return queue;
}

bool filtersInController(std::string_view version) {
  constexpr std::uint32_t kFirstYear = 24;
  takeField(version, " ");
  return leadingNumber(version) >= kFirstYear;
}

bool blamesMaxWall(std::string_view words) { return mentions(words, {"MaxWallDurationPerJob"}); }

std::optional<Seconds> maxWallBelow(std::string_view text, Seconds limit) {
  constexpr std::string_view kKey = "MaxWallPJ=";
  std::optional<Seconds> longest;
  for (const std::string_view word : partsOf(text, " \n")) {
    if (!word.starts_with(kKey)) continue;
    const Seconds wall = std::chrono::minutes(leadingNumber(word.substr(kKey.size())));
    if (wall > longest.value_or(Seconds(0)) && (wall < limit || limit == Seconds(0)))
      longest = wall;
  }
  return longest;
}

}  // namespace ferry::slurm
