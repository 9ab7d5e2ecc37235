#include "cluster_adapter/slurm/replies.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "cluster_adapter/spool_layout.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry::slurm {
namespace {

constexpr Seconds kLaunchTime{2};

std::string_view take(std::string_view& text, std::string_view separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + separator.size(), text.size()));
  return taken;
}

std::string formatOf(WordList fields, std::string_view mark) {
  std::string format;
  for (const std::string_view field : fields)
    format += fmt::format("{}{}:{}", format.empty() ? "" : ",", field, mark);
  return format;
}

template <std::size_t Count>
std::array<std::string_view, Count> takeFields(std::string_view& text, std::string_view mark) {
  std::array<std::string_view, Count> fields;
  for (std::string_view& field : fields) field = take(text, mark);
  return fields;
}

// squeue prints a status of wait() up to 22.05, and `code:signal` from 23.02 on.
int waitStatusOf(std::string_view text) {
  constexpr int kCodeShift = 8;
  const bool isPair = mentions(text, {":"});
  const std::uint32_t first = leadingNumber(take(text, ":"));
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
                      "RESV_DEL_HOLD", "SPECIAL_EXIT"})) {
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

HostState stateOf(std::string_view flags, std::string_view partition) {
  const std::string parts = fmt::format("+{}+", flags);
  // A node is given its job a moment before it is woken, and does not respond until it is up.
  const bool wakes = mentions(parts, {"+powering_up+", "+power_up+"}) ||
                     (mentions(parts, {"+powered_down+"}) && mentions(parts, {"+alloc", "+mix"}));
  if (wakes && !mentions(parts, {"+down+", "+drain"})) return HostState::Booting;
  const bool sleeps = mentions(parts, {"+power"});
  if (mentions(parts, {"+down+", "+unknown+", "+future+", "+fail", "+inval"}) ||
      (!sleeps && mentions(parts, {"+not_responding+"})))
    return HostState::Unavailable;
  if (partition != "up" || mentions(parts, {"+drain", "+res", "+maint", "+reboot"}))
    return HostState::Closed;
  return sleeps ? HostState::Asleep : HostState::Open;
}

struct Gpus {
  std::uint32_t count = 0;
  std::string model;  // Empty unless all are of one.
};

// `gpu:2`, or `gpu:a100:2(S:0,1),nic:1`.
Gpus gpusOf(std::string_view resources) {
  std::string plain;
  while (!resources.empty()) {
    plain += take(resources, "(");
    take(resources, ")");
  }
  Gpus gpus;
  for (std::string_view entry : partsOf(plain, ",")) {
    if (take(entry, ":") != "gpu") continue;
    const std::size_t colon = entry.rfind(':');
    const std::string_view model = colon == std::string_view::npos ? "" : entry.substr(0, colon);
    gpus.model = gpus.count == 0 || gpus.model == model ? model : "";
    gpus.count += entry.empty() ? 1 : leadingNumber(entry.substr(colon + 1));
  }
  return gpus;
}

// `[days-][hours:]minutes:seconds`, or `infinite`.
Seconds durationOf(std::string_view text) {
  constexpr int kSixty = 60;
  const std::chrono::days days(
      text.find('-') == std::string_view::npos ? 0 : leadingNumber(take(text, "-")));
  Seconds time{};
  while (!text.empty()) time = time * kSixty + Seconds(leadingNumber(take(text, ":")));
  return days + time;
}

// `rest` holds the fields of nodeFormat() from StateComplete on.
HostClass hostOf(std::string_view name, std::string_view partitionState, std::string_view rest) {
  auto [state, cpus, memory, allocated, disk, features, gres, gresUsed] = takeFields<8>(rest, "|");
  const auto [busy, idle, other, total] = takeFields<4>(cpus, "/");
  const Gpus gpus = gpusOf(gres);
  const std::uint32_t mebibytes = leadingNumber(memory);
  HostClass host{
      .hosts = 1,
      .slots = leadingNumber(total),
      .freeSlots = leadingNumber(idle),
      .memoryBytes = mebibytes * bounds::kMiB,
      .freeMemoryBytes = (mebibytes - std::min(mebibytes, leadingNumber(allocated))) * bounds::kMiB,
      .gpus = gpus.count,
      .freeGpus = gpus.count - std::min(gpus.count, gpusOf(gresUsed).count),
      .names = std::string(name),
      .state = stateOf(state, partitionState),
      .type = hostType(),
      .gpuModel = gpus.model,
      .tmpBytes = leadingNumber(disk) * bounds::kMiB};
  while (!features.empty() && features != "(null)") host.features.emplace_back(take(features, ","));
  return host;
}

void setAside(std::vector<HostClass>& hosts, std::uint64_t cpus) {
  for (HostClass& host : hosts) {
    if (host.state != HostState::Open) continue;
    const auto taken = static_cast<std::uint32_t>(std::min<std::uint64_t>(cpus, host.freeSlots));
    host.freeSlots -= taken;
    cpus -= taken;
  }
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
    std::string_view line = take(rest, "\n");
    const bool wordy = line.starts_with(kWordy);
    if (wordy) line.remove_prefix(kWordy.size());
    const std::string_view id = take(line, wordy ? " " : ";");
    if (id == std::to_string(leadingNumber(id)))
      return {.state = BackendState::Pending, .backendId = std::string(id)};
  }
  for (const std::string& words : retryingWords()) {
    if (mentions(outcome.err, {words})) return refusedForNow(words);
  }
  const std::string_view limit = firstMentioned(
      outcome.err, {"QOSMaxSubmitJobPerUserLimit", "QOSGrpSubmitJobsLimit",
                    "AssocMaxSubmitJobLimit", "AssocGrpSubmitJobsLimit", "MaxSubmitJobsPerAccount",
                    "MaxJobCount limit reached", "Required partition not available"});
  if (!limit.empty()) return refusedForNow(limit);
  const bool unclear =
      outcome.exitCode.value_or(0) == 0 ||
      mentions(outcome.err, {"imed out", "to contact slurm", "onnect", "ocket", "Zero Bytes",
                             "authentication", "temporarily", "standby", "Broken pipe"});
  if (unclear) return {.problem = outcome.complaint()};
  return {.state = BackendState::Absent, .reason = outcome.complaint()};
}

std::string federatedName(std::string_view text) {
  take(text, "Self:");
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::string(take(text, ":"));
}

std::string jobFormat(std::string_view mark) {
  return formatOf({"JobID", "UserID", "State", "exit_code", "NumCPUs", "Partition", "Name",
                   "Comment", "Reason", "NodeList", "TimeUsed", "GroupID", "WorkDir", "StartTime"},
                  mark);
}

std::optional<Queue> queueOf(std::string_view text, std::string_view mark,
                             std::string_view spoolDir) {
  Queue queue;
  while (!text.empty()) {
    auto [id, user, state, status, cpus, partitions, name, comment, reason, nodes, used, group,
          folder, start] = takeFields<14>(text, mark);
    if (!text.starts_with('\n') || leadingNumber(id) == 0) return std::nullopt;
    text.remove_prefix(1);
    const std::string_view attempt = attemptIn(folder, spoolDir, {leadingNumber(user)});
    ListedJob& job = queue.jobs.emplace_back(ListedJob{
        std::string(attempt.empty() ? name : attempt), std::string(user), std::string(id)});
    if (job.tag != name) queue.names[job.backendId] = name;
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
      queue.othersWaiting[std::string(take(partitions, ","))] += leadingNumber(cpus);
  }
  return queue;
}

std::string nodeFormat() {
  return formatOf({"NodeList", "Partition", "Available", "Time", "StateComplete", "CPUsState",
                   "Memory", "AllocMem", "Disk", "Features", "Gres", "GresUsed", "DefaultTime"},
                  "|");
}

BackendCapacity capacityOf(std::string_view text, const Load& othersWaiting) {
  BackendCapacity capacity{.abilities = abilities()};
  std::map<std::string_view, HostClass> nodes;
  std::map<std::string_view, BackendQueue> partitions;
  for (std::string_view line : partsOf(text, "\n")) {
    auto [node, partition, available, maxTime] = takeFields<4>(line, "|");
    if (node.empty() || line.empty()) continue;
    if (partition.ends_with('*')) {
      partition.remove_suffix(1);
      capacity.defaultQueue = partition;
    }
    // A node that only inactive partitions have is not part of the cluster for now.
    const bool inactive = available.starts_with("inact");
    if (!inactive || !nodes.contains(node))
      nodes[node] = hostOf(node, inactive ? available : "up", line);
    partitions[partition].maxRunTime = durationOf(maxTime);
    partitions[partition].hosts.push_back(hostOf(node, available, line));
  }
  for (auto& [name, host] : nodes) capacity.hosts.push_back(std::move(host));
  capacity.hosts = classesOf(std::move(capacity.hosts));
  for (auto& [name, queue] : partitions) {
    if (const auto waiting = othersWaiting.find(name); waiting != othersWaiting.end())
      setAside(queue.hosts, waiting->second);
    capacity.queues.push_back(
        {std::string(name), classesOf(std::move(queue.hosts)), queue.maxRunTime});
  }
  if (nodes.empty()) capacity.problem = "sinfo: it lists no node";
  return capacity;
}

TimesByPartition partitionTimesOf(std::string_view text) {
  TimesByPartition times;
  for (std::string_view line : linesOf(text)) {
    const auto fields = takeFields<13>(line, "|");
    std::string_view name = fields[1];
    const Seconds longest = durationOf(fields[3]);
    const Seconds usual = durationOf(fields.back());
    // With a DefaultTime of 0, which sinfo prints in digits, Slurm takes no job that lacks a limit.
    const PartitionTimes own{
        longest, mentions(fields.back(), {":"}) && (usual < longest || longest == Seconds(0))};
    if (name.ends_with('*')) {
      name.remove_suffix(1);
      times[""] = own;
    }
    if (!name.empty()) times[std::string(name)] = own;
  }
  return times;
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
