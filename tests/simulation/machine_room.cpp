#include "tests/simulation/machine_room.h"
#include "schema/logic/file_copies.h"

#include <algorithm>
#include <utility>

namespace ferry::sim {
namespace {

constexpr Seconds kOrderTimeout{2};
constexpr std::int32_t kKilledExitCode = 130;

bool takeOne(std::uint32_t& count) {
  if (count == 0) return false;
  --count;
  return true;
}

}  // namespace

void MachineRoom::execute(const Order& order, Observer observer) {
  timeline_.after(timeline_.millis(0, 2), [this, order, observer = std::move(observer)] {
    if (order.kind != OrderKind::Prepare) backend_[order.key].observer = observer;
    const bool hangs = timeline_.strikes(hangsUntil, "back end hangs", cluster_);
    std::string problem = hangs && timeline_.percent(50) ? "" : carryOut(order);
    Observation answer =
        hangs || !problem.empty() ? Observation{.key = order.key} : look(order.key);
    // The spool can be read while the back end hangs.
    if (hangs && order.kind == OrderKind::Inspect && timeline_.percent(50)) {
      answer = look(order.key);
      answer.backend = BackendState::Unknown;
    }

    answer.answers = order.kind;
    answer.problem = hangs ? "timed out" : std::move(problem);
    if (hangs) {
      timeline_.after(kOrderTimeout, [observer, answer] { observer(answer); });
    } else {
      observer(answer);
    }
  });
}

std::string MachineRoom::carryOut(const Order& order) {
  const auto folder = folders_.find(order.key);
  if (order.kind == OrderKind::Prepare) {
    if (timeline_.strikes(fullUntil, "spool is full", cluster_))
      return "no space left on the spool";
    const JobManifest& manifest = *order.manifest;
    const auto inputs = staged_.extract(order.key);
    if (folder == folders_.end() && !inputs && manifest.filesTravel &&
        !inputsOf(order.key, manifest.spec, manifest.details, manifest.mobility).empty())
      throw Violation(label(order.key.origin, order.key.id),
                      label(order.key) + " is prepared without its inputs");
    folders_.try_emplace(order.key, Folder{.manifest = order.manifest,
                                           .runLimit = manifest.limits.runTime,
                                           .hasWorkspace = inputs && inputs.mapped()});
  } else if (order.kind == OrderKind::Launch) {
    launch(order.key);
  } else if (order.kind == OrderKind::Revoke && folder != folders_.end() &&
             folder->second.claim == Claim::None) {
    folder->second.claim = Claim::Gateway;
  } else if (order.kind == OrderKind::Extend && folder != folders_.end()) {
    folder->second.runLimit = std::max(folder->second.runLimit, order.runLimit);
  } else if (order.kind == OrderKind::Control && folder != folders_.end()) {
    if (folder->second.request != Intent::Kill) {
      folder->second.request = order.intent;
      folder->second.killedBy = order.killedBy;
    }
    whileAlive(order.key, timeline_.millis(0, 3), [this, key = order.key] { heedRequest(key); });
  }
  return "";
}

void MachineRoom::launch(const AttemptKey& key) {
  ++backend_[key].queued;
  const Millis queueing = timeline_.millis(0, static_cast<std::uint32_t>(longestQueueing.count()));
  timeline_.after(queueing, [this, key, boot = boots_] {
    if (boot != boots_) return;
    BackendEntry& entry = backend_[key];
    --entry.queued;
    if (timeline_.strikes(brokenUntil, "back end fails to launch", cluster_)) return announce(key);
    if (takeOne(toForget)) {
      forget(key);
    } else if (folders_.contains(key) && takeOne(toCancel)) {
      timeline_.fault("back end cancels a job", cluster_);
      judge_.cancelled(*folders_.at(key).manifest);
      entry.cancelled = true;
    } else {
      runRunner(key);
    }
    announce(key);
  });
  if (!takeOne(toDuplicate)) return;
  timeline_.after(timeline_.millis(0, timeline_.percent(50) ? 20 : 8000), [this, key] {
    timeline_.fault("back end duplicates a job", cluster_);
    runRunner(key);
    announce(key);
  });
}

// Only a job that is to run again needs its first run ended, which a gateway does through the
// spool.
void MachineRoom::forget(const AttemptKey& key) {
  const Folder* folder = lookUp(folders_, key);
  if (!slots || folder == nullptr || !folder->manifest->spec.rerunnable)
    return timeline_.fault("back end forgets a job", cluster_);
  runRunner(key);
  whileAlive(key, Millis(3), [this, key] {
    timeline_.fault("back end forgets a running job", cluster_);
    runners_.at(key).forgotten = true;
    announce(key);
  });
}

std::uint32_t MachineRoom::freeSlots() const {
  std::uint32_t free = slots.value_or(0);
  for (const auto& [key, runner] : runners_) free -= std::min(free, runner.manifest->tasks);
  return free;
}

std::vector<UnlikeNodes::Task> MachineRoom::tasksOnNodes() const {
  std::vector<UnlikeNodes::Task> all;
  for (const auto& [key, runner] : runners_)
    all.insert(all.end(), runner.tasks.begin(), runner.tasks.end());
  return all;
}

bool MachineRoom::mustWait(const AttemptKey& key) const {
  if (nodes) return !nodes->allocate(*folders_.at(key).manifest, tasksOnNodes());
  return slots && folders_.at(key).manifest->tasks > freeSlots();
}

void MachineRoom::startWaiting() {
  for (const AttemptKey& key : std::exchange(waiting_, {})) {
    runRunner(key);
    if (std::ranges::find(waiting_, key) == waiting_.end()) announce(key);
  }
}

void MachineRoom::noteStaged(const Staging& staging) {
  const JobClass& jobClass = *staging.spec.jobClass;
  const bool isSeen = jobClass.folders->home == survey().identities.home && !staging.foldersUnseen;
  staged_[staging.key] = jobClass.inWorkspace && staging.mobility >= Mobility::Portable && !isSeen;
}

FolderSurvey MachineRoom::survey() const {
  return {
      "/work", "/home", {.folder = {fileServer}, .home = {fileServer}, .fileSystem = fileServer}};
}

FolderVisibility MachineRoom::look(const JobManifest& manifest) const {
  if (manifest.sight != FolderVisibility::Untested) return manifest.sight;
  if (manifest.spec.jobClass->folders->home != survey().identities.home)
    return FolderVisibility::OtherHome;
  return timeline_.now() < unmountedUntil ? FolderVisibility::OtherFolder : FolderVisibility::Same;
}

void MachineRoom::runRunner(const AttemptKey& key) {
  const auto found = folders_.find(key);
  if (found == folders_.end() || found->second.claim != Claim::None) return;
  if (mustWait(key)) return waiting_.push_back(key);
  Folder& folder = found->second;
  folder.sight = look(*folder.manifest);
  if (needsItsFolders(*folder.manifest->spec.jobClass, folder.manifest->mobility) &&
      folder.sight != FolderVisibility::Same) {
    timeline_.fault("node does not see a job's folders", cluster_);
    folder.claim = Claim::Declined;
    return;
  }
  folder.usesCopy =
      folder.manifest->spec.jobClass->inWorkspace && folder.sight != FolderVisibility::Same;
  if (folder.usesCopy && !folder.hasWorkspace) {
    timeline_.fault("node lacks a copy of a workspace", cluster_);
    folder.sight = FolderVisibility::OtherFolder;
    folder.claim = Claim::Declined;
    return;
  }
  folder.claim = Claim::Runner;
  judge_.started(*folder.manifest, mostSlotsEver,
                 folder.usesCopy ? FolderVisibility::Same : folder.sight);
  runners_[key] = {folder.manifest, ++processes_};
  if (nodes) runners_[key].tasks = nodes->allocate(*folder.manifest, tasksOnNodes()).value();
  loadChanged();
  whileAlive(key, timeline_.millis(0, 3), [this, key] {
    if (const auto started = folders_.find(key); started != folders_.end()) {
      const FolderVisibility sight = started->second.sight;
      started->second.start = {
          .host = cluster_,
          .time = kFirstMorning + timeline_.now(),
          .scratch = sight != FolderVisibility::Same && !started->second.usesCopy,
          .sight = sight,
          .workspaceCopy = started->second.usesCopy};
    }
    watchRunLimit(key, {});
    heedRequest(key);
  });
  if (const std::optional<Millis> duration =
          judge_.behaviourOf(unitOf(*folder.manifest)).duration) {
    whileAlive(key, Millis(4) + *duration, [this, key] {
      runners_.at(key).timeIsUp = true;
      heedRequest(key);
    });
  }
}

// Time suspended counts here, which is the worse case for a job.
void MachineRoom::watchRunLimit(const AttemptKey& key, Seconds waited) {
  const auto found = folders_.find(key);
  if (found == folders_.end() || found->second.runLimit == Seconds(0)) return;
  Folder& folder = found->second;
  if (const Seconds limit = folder.runLimit; limit > waited)
    return whileAlive(key, limit - waited, [this, key, limit] { watchRunLimit(key, limit); });
  judge_.cancelled(*folder.manifest);
  folder.request = Intent::Kill;
  folder.killedBy = EndReason::RunLimit;
  heedRequest(key);
}

void MachineRoom::heedRequest(const AttemptKey& key) {
  const Runner& runner = runners_.at(key);
  if (!folders_.contains(key))
    throw Violation(label(key.origin, key.id), label(key) + " had its folder removed while it ran");
  Folder& folder = folders_.at(key);
  if (!folder.start) return;
  const bool killed = folder.request == Intent::Kill;
  folder.suspended = folder.request == Intent::Stop;
  if (killed || (runner.timeIsUp && !folder.suspended)) {
    folder.result = {.time = kFirstMorning + timeline_.now(),
                     .hasExitCode = true,
                     .exitCode = killed ? kKilledExitCode
                                        : judge_.behaviourOf(unitOf(*runner.manifest)).exitCode,
                     .reason = killed ? folder.killedBy : EndReason::None,
                     .outputBytes = 1,
                     .delivered = runner.manifest->deliverOutput,
                     .scratchKept = folder.start->scratch &&
                                    judge_.behaviourOf(unitOf(*runner.manifest)).writesFiles};
    folder.result->workspaceUnchanged =
        !folder.usesCopy || !judge_.behaviourOf(unitOf(*runner.manifest)).writesFiles;
    judge_.ended(*runner.manifest,
                 folder.result->reason == EndReason::Lost ? std::nullopt : folder.result);
    runners_.erase(key);
    loadChanged();
    if (slots) timeline_.after(timeline_.millis(0, 20), [this] { startWaiting(); });
  }
  announce(key);
}

void MachineRoom::whileAlive(const AttemptKey& key, Millis delay, std::function<void()> step) {
  const Runner* runner = lookUp(runners_, key);
  if (runner == nullptr) return;
  timeline_.after(delay, [this, key, process = runner->process, step = std::move(step)] {
    const Runner* present = lookUp(runners_, key);
    if (present != nullptr && present->process == process) step();
  });
}

std::vector<AttemptUse> MachineRoom::usesOf(std::span<const AttemptKey> keys, WallTime now) const {
  std::vector<AttemptUse> uses;
  for (const AttemptKey& key : keys) {
    if (runners_.contains(key))
      uses.push_back({key, {.measured = now, .memoryBytes = memoryOf(key)}});
  }
  return uses;
}

bool MachineRoom::finish(const JobRef& job) {
  const auto runner =
      std::ranges::find_if(runners_, [&](const auto& entry) { return entry.first.job() == job; });
  if (runner == runners_.end()) return false;
  runner->second.timeIsUp = true;
  heedRequest(AttemptKey(runner->first));
  return true;
}

void MachineRoom::reboot() {
  ++boots_;
  for (const auto& [key, runner] : std::exchange(runners_, {}))
    judge_.ended(*runner.manifest, std::nullopt);
  for (auto& [key, entry] : backend_) entry.queued = 0;
  waiting_.clear();
  loadChanged();
  for (const auto& [key, folder] : folders_) announce(key);
}

void MachineRoom::renumber() {
  ++numbering_;
  for (const auto& [key, runner] : runners_) announce(key);
}

Observation MachineRoom::look(const AttemptKey& key) const {
  Observation seen{.key = key,
                   .spool = SpoolState::Missing,
                   .backend = BackendState::Absent,
                   .backendId = std::to_string(numbering_)};
  if (const BackendEntry* entry = lookUp(backend_, key)) {
    if (entry->cancelled) seen.backend = BackendState::Cancelled;
    if (entry->queued > 0) seen.backend = BackendState::Pending;
  }
  if (const Runner* runner = lookUp(runners_, key); runner != nullptr && !runner->forgotten) {
    seen.backend = BackendState::Active;
  } else if (std::ranges::find(waiting_, key) != waiting_.end()) {
    seen.backend = BackendState::Pending;
    if (givesReasons) seen.backendReason = "Resources";
  }
  const Folder* folder = lookUp(folders_, key);
  if (folder == nullptr) return seen;
  seen.start = folder->start;
  seen.result = folder->result;
  if (folder->claim != Claim::Runner) {
    seen.spool = folder->claim == Claim::None ? SpoolState::Unclaimed : SpoolState::Revoked;
    if (folder->claim == Claim::Declined) seen.declined = folder->sight;
  } else if (folder->result) {
    seen.spool = SpoolState::Finished;
  } else if (folder->start) {
    seen.spool = folder->suspended ? SpoolState::Suspended : SpoolState::Running;
  } else {
    seen.spool = SpoolState::Claimed;
  }
  return seen;
}

void MachineRoom::announce(const AttemptKey& key) {
  const BackendEntry* entry = lookUp(backend_, key);
  if (entry != nullptr && entry->observer) entry->observer(look(key));
}

std::vector<JobManifest> MachineRoom::manifests() const {
  std::vector<JobManifest> manifests;
  for (const auto& [key, folder] : folders_) manifests.push_back(*folder.manifest);
  return manifests;
}

// A job that was suspended, given up, and then forgotten by a rewind is nobody's to wake.
void MachineRoom::killOrphans(const Disk& disk) {
  if (!judge_.wasRewound(cluster_)) return;
  for (auto& [key, folder] : folders_) {
    if (!runners_.contains(key) || !folder.suspended || disk.attempts.contains(key) ||
        !judge_.isDisowned(unitOf(*folder.manifest)))
      continue;
    folder.request = Intent::Kill;
    heedRequest(key);
  }
}

}  // namespace ferry::sim
