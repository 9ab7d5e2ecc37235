#include "tests/simulation/judge.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <ranges>

#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/requirement_text.h"
#include "tests/simulation/change_judge.h"
#include "tests/simulation/gpu_judge.h"
#include "tests/simulation/random_config.h"
#include "tests/simulation/words.h"

namespace ferry::sim {
namespace {

// A job may probe a peer each time another ends there, and a run has about 60 jobs.
constexpr std::uint32_t kMostAttempts = 120;

bool holdsSlots(const Attempt& attempt) {
  const Phase phase = attempt.execution.phase;
  return phase == Phase::Starting || phase == Phase::Running || phase == Phase::Suspended;
}

[[noreturn]] void fail(std::string_view origin, JobId id, std::string_view what) {
  throw Violation(label(origin, id), label(origin, id) + std::string(what));
}

bool isNewlyPlaced(const Disk& disk, const Job& job) {
  const Job* before = lookUp(disk.jobs, job.key());
  return job.placement && (before == nullptr || before->lastAttempt != job.lastAttempt);
}

bool isFreshForward(const OutboxEntry* entry) {
  const auto* forward = entry == nullptr ? nullptr : std::get_if<Forward>(&entry->message.body);
  return forward != nullptr && !forward->mayHaveRun && !forward->withdrawn;
}

// One that is prepared already was found in the spool, not given its slots.
bool takesSlots(const Disk& disk, const Attempt* attempt) {
  if (attempt == nullptr || !holdsSlots(*attempt) || attempt->prepared) return false;
  const Attempt* before = lookUp(disk.attempts, attempt->key);
  return before == nullptr || !holdsSlots(*before);
}

bool isPastJobGroupLimit(const Disk& disk, const Job& job) {
  return std::ranges::any_of(disk.jobGroups, [&](const auto& entry) {
    const JobGroup& group = entry.second;
    const auto counts = [&](const Job& one) {
      return one.placement && !one.placement->execution.result &&
             (*one.spec.jobClass->jobGroup + '/').starts_with(group.path + '/');
    };
    return group.limit && counts(job) &&
           std::ranges::count_if(std::views::values(disk.jobs), counts) > *group.limit;
  });
}

void checkCredentials(const std::string& cluster, std::string_view content) {
  const std::size_t at = content.find(kCredential);
  if (at == std::string_view::npos || cluster == kTrustedCluster) return;
  if (!content.substr(at + kCredential.size()).starts_with(cluster))
    throw Violation("", "another cluster's credential is stored at " + cluster);
}

JobId lastIdTakenBy(const StoredSubmission& job) {
  const std::vector<IndexRange>& indexes = job.details.indexes;
  return {job.id.value + (job.details.slurm && !indexes.empty() ? indexes.back().last : 0)};
}

// This holds for a rewound store too, since it renumbers a job whose id has been given out again.
void checkReservedIds(const std::string& cluster, const Disk& disk,
                      std::span<const Change> changes) {
  const auto isSubmission = [](const Change& change) {
    return std::holds_alternative<StoredSubmission>(change);
  };
  if (std::ranges::none_of(changes, isSubmission)) return;
  JobId last;
  for (const auto& [id, submission] : disk.submissions) {
    if (id <= last) fail(cluster, id, "has an id that an array reserves");
    last = lastIdTakenBy(submission);
  }
  if (last > disk.identity.value().lastJobId) fail(cluster, last, "is past the last id given");
}

}  // namespace

std::vector<Judge::Record*> Judge::recordsOf(const Unit& unit) {
  std::vector<Record*> records;
  for (auto next = jobs_.lower_bound({unit.token});
       next != jobs_.end() && next->first.token == unit.token; ++next) {
    if (unit.index == 0 || next->first.index == unit.index) records.push_back(&next->second);
  }
  return records;
}

void Judge::submitting(const std::string& origin, const Submit& job, Behaviour behaviour) {
  // Without `after`, the judge cannot tell whether it should be an orphan.
  const Record record{.origin = origin,
                      .behaviour = behaviour,
                      .fromSlurm = job.details.slurm.has_value(),
                      .portable = job.reservation.has_value() ||
                                  (!job.queues.empty() && job.queues.front() == "away"),
                      .disturbed = job.details.killsOrphan && !behaviour.after};
  const std::vector<IndexRange>& indexes = job.details.indexes;
  if (indexes.empty()) jobs_[{job.token}] = record;
  for (std::uint32_t place = 0; place < countIndexes(indexes); ++place)
    jobs_[{job.token, indexAt(indexes, place)}] = record;
}

void Judge::acknowledged(const Token& token, JobId id, const Disk& disk) {
  const std::vector<Record*> records = recordsOf({token});
  for (Record* record : records) record->id = id;
  const Record& job = *records.front();
  ++acknowledged_;
  if (!disk.jobs.contains({id}) && !disk.history.contains({"", id}))
    fail(job.origin, id, "was acknowledged before it was stored");
  // An array from sbatch also takes an id for each index up to its highest.
  const std::uint32_t highestIndex = std::prev(jobs_.upper_bound({token, UINT32_MAX}))->first.index;
  for (std::uint32_t nth = 0; nth <= (job.fromSlurm ? highestIndex : 0); ++nth) {
    const JobId taken{id.value + nth};
    if (!ids_.try_emplace({job.origin, taken}, token).second && !wasRewound(job.origin))
      fail(job.origin, taken, "is the id of two jobs");
  }
}

void Judge::controlling(const Unit& unit, Action action) {
  for (Record* job : recordsOf(unit)) {
    job->requeues += action == Action::Requeue || action == Action::RequeueHeld ? 1 : 0;
    job->disturbed |= action == Action::Kill || action == Action::Remove;
    job->givenUp |= action == Action::Remove;
  }
}

void Judge::abandoning(const std::string& origin, const std::string& peer, const Disk& disk) {
  for (auto& [unit, job] : jobs_)
    job.mayBeForgotten |= job.origin == peer && wasRewound(peer) && job.missingAfterRewind;
  for (const auto& [id, stored] : disk.jobs) {
    if (!stored.placement || stored.placement->cluster != peer) continue;
    Record& job = jobs_.at({stored.spec.token, stored.index});
    job.givenUp = job.disturbed = true;
    ++job.losses;
  }
  forgive(origin);
}

void Judge::started(const JobManifest& manifest, std::uint32_t slots, FolderVisibility sight) {
  const AttemptKey& key = manifest.key;
  Record& job = jobs_.at(unitOf(manifest));
  timeline_.trace(manifest.cluster, [&] { return label(key) + " STARTS"; });
  const bool again = !startedAttempts_.insert(key).second;
  const std::uint32_t allowed = 1 + job.requeues + (manifest.spec.rerunnable ? job.losses : 0);
  ++job.starts;
  if (sight != FolderVisibility::Same && !job.portable)
    fail(key.origin, key.id, "was started without its folders");
  job.disturbed |= !manifest.spec.jobClass->reservation.empty();  // It is killed when that ends.
  if (!job.mayRunTwice) {
    if (again) fail(key.origin, key.id, "had one attempt started twice");
    if (!job.alive.empty() && !job.givenUp)
      fail(key.origin, key.id, "has two attempts alive at once");
    if (job.starts > allowed) fail(key.origin, key.id, "ran twice");
  }
  job.lastStarted = {manifest.cluster, key};
  job.alive.insert(*job.lastStarted);
  busySlots_[manifest.cluster] += manifest.tasks;
  // A gateway that has lost its store does not know at once which slots are taken.
  if (busySlots_[manifest.cluster] > slots && !wasRewound(manifest.cluster)) {
    fail(key.origin, key.id, "started though every slot was busy");
  }
}

void Judge::ended(const JobManifest& manifest, const std::optional<RunResult>& result) {
  Record& job = jobs_.at(unitOf(manifest));
  timeline_.trace(manifest.cluster,
                  [&] { return label(manifest.key) + (result ? " ENDS" : " DIES"); });
  job.alive.erase({manifest.cluster, manifest.key});
  busySlots_[manifest.cluster] -= manifest.tasks;
  if (result) {
    job.succeeded |= finalState(*result) == JobState::Done;
    job.outputWritten |= result->delivered;
    job.resultsHome |= !result->scratchKept && result->workspaceUnchanged;
  } else {
    ++job.losses;
    job.disturbed = true;
  }
}

void Judge::cancelled(const JobManifest& manifest) { jobs_.at(unitOf(manifest)).disturbed = true; }

void Judge::outputWritten(const Unit& unit) { jobs_.at(unit).outputWritten = true; }

void Judge::noteEnding(const std::string& cluster, const JobView& job) {
  if (!job.ref.origin.empty()) return;
  if (job.ref.index == 0) endedOnce_.emplace(cluster, job.ref.id);
  if (job.state == JobState::Exited) exitedOnce_.emplace(cluster, job.ref.id);
}

void Judge::commit(const Config& config, Disk& disk, std::span<const Change> changes) {
  std::vector<const OutboxEntry*> forwards;
  std::vector<const Attempt*> starts;
  std::vector<const Job*> placed;
  for (const Change& change : changes) {
    noteTransition(config, disk, change);
    if (const auto* job = std::get_if<Job>(&change)) {
      checkNewId(config, disk, *job);
      if (job->lastAttempt.value > kMostAttempts) fail(config.cluster, job->id, "bounces");
      if (isNewlyPlaced(disk, *job)) placed.push_back(job);
    }
    if (const auto* content = std::get_if<Content>(&change))
      checkCredentials(config.cluster, content->bytes);
    if (const auto* ended = std::get_if<AddHistory>(&change))
      noteEnding(config.cluster, ended->job);
    if (const auto* entry = std::get_if<OutboxEntry>(&change); isFreshForward(entry))
      forwards.push_back(entry);
    if (const auto* attempt = std::get_if<Attempt>(&change); takesSlots(disk, attempt))
      starts.push_back(attempt);
  }
  checkStateChanges(config.cluster, disk, changes);
  disk.commit(changes);
  for (const OutboxEntry* entry : forwards)
    checkForward(config, disk, entry->peer, std::get<Forward>(entry->message.body));
  checkReservedIds(config.cluster, disk, changes);
  for (const Job* job : placed) checkPlacement(config, disk, *job);
  for (const Attempt* attempt : starts) checkSlots(config, disk, *attempt);
  for (const Change& change : changes) {
    const auto* drop = std::get_if<DropJob>(&change);
    if (drop != nullptr && !disk.history.contains({"", drop->id, drop->index}))
      fail(config.cluster, drop->id, "was dropped without an ending");
  }
}

// A rewound store takes its jobs back as it finds them.
void Judge::checkPlacement(const Config& config, const Disk& disk, const Job& job) const {
  if (wasRewound(config.cluster)) return;
  const Record& record = jobs_.at({job.spec.token, job.index});
  if (const std::optional<JobId> parent = record.behaviour.after;
      parent && !endedOnce_.contains({config.cluster, *parent}))
    fail(config.cluster, job.id, "was placed before its dependency held");
  const std::uint32_t limit = disk.submissions.at(job.id).details.arrayLimit;
  const auto busy = std::ranges::count_if(disk.jobs, [&](const auto& other) {
    const auto& placement = other.second.placement;
    return other.first.id == job.id && placement && !placement->execution.result;
  });
  if (limit != 0 && busy > limit) fail(config.cluster, job.id, "was placed past its array's limit");
  if (isPastJobGroupLimit(disk, job))
    fail(config.cluster, job.id, "was placed past its job group's limit");
}

void Judge::noteTransition(const Config& config, const Disk& disk, const Change& change) {
  const auto note = [&](std::string_view kind, const auto& name, const std::string& from,
                        const std::string& to) {
    if (from == to) return;
    ++timeline_.transitions[fmt::format("{} {} -> {}", kind, from, to)];
    timeline_.trace(config.cluster, [&] { return fmt::format("{}: {} -> {}", name(), from, to); });
  };
  if (const auto* job = std::get_if<Job>(&change)) {
    const Job* before = lookUp(disk.jobs, job->key());
    const std::string first = disk.history.contains(job->key().ref()) ? "history" : "new";
    note(
        "job", [&] { return label(config.cluster, job->key()); },
        before == nullptr ? first : stageOf(*before, config.cluster),
        stageOf(*job, config.cluster));
  } else if (const auto* ended = std::get_if<AddHistory>(&change);
             ended != nullptr && ended->job.ref.origin.empty()) {
    const JobKey key{ended->job.ref.id, ended->job.ref.index};
    const Job* before = lookUp(disk.jobs, key);
    note(
        "job", [&] { return label(config.cluster, key); },
        before == nullptr ? "new" : stageOf(*before, config.cluster), endingOf(ended->job));
  } else if (const auto* attempt = std::get_if<Attempt>(&change)) {
    const Attempt* before = lookUp(disk.attempts, attempt->key);
    note(
        "attempt", [&] { return label(attempt->key); },
        before == nullptr ? "new" : stageOf(*before), stageOf(*attempt));
  }
}

void Judge::checkNewId(const Config& config, const Disk& disk, const Job& job) const {
  if (!wasRewound(config.cluster) || disk.submissions.contains(job.id)) return;
  if (job.adopted) {
    const JobId* seen = job.placement ? lookUp(idsSeen_, job.placement->cluster) : nullptr;
    if (seen != nullptr && job.id != job.placement->key.id && job.id <= *seen)
      fail(config.cluster, job.id, "was renumbered to an id that its executor had seen");
    return;
  }
  for (const auto& [peer, seen] : idsSeen_) {
    const PeerRecord* record = lookUp(disk.peers, peer);
    const bool greeted = record != nullptr && record->progress.era &&
                         record->silentSince == WallTime{} && !record->reconciling;
    if (greeted && job.id <= seen)
      fail(config.cluster, job.id, "was given an id that " + peer + " had seen");
  }
}

void Judge::checkForward(const Config& config, const Disk& disk, const std::string& peer,
                         const Forward& forward) {
  const JobClass& jobClass = *forward.spec.jobClass;
  const std::vector<std::string>& barred = config.findQueue(jobClass.queue)->forwardUsers.excluded;
  if (std::ranges::find(barred, *jobClass.user) != barred.end())
    fail(config.cluster, forward.key.id, "was forwarded against FWD_USERS");
  for (const LimitConfig& limit : config.limits) {
    if (limit.resource != Resource::ForwardedJobs && limit.resource != Resource::ForwardedTasks)
      continue;
    std::uint64_t used = 0;
    for (const auto& [id, job] : disk.jobs) {
      const bool away = job.placement && job.placement->cluster != config.cluster &&
                        !job.placement->execution.result;
      if (away && (!limit.users.each || job.spec.jobClass->user == jobClass.user) &&
          (!limit.clusters.each || job.placement->cluster == peer)) {
        used += limit.resource == Resource::ForwardedJobs
                    ? 1
                    : std::max(job.spec.jobClass->tasks, job.placement->tasks);
      }
    }
    if (used > limit.max)
      fail(config.cluster, forward.key.id, "was forwarded past " + limit.keyword);
  }
}

void Judge::checkSlots(const Config& config, const Disk& disk, const Attempt& attempt) {
  std::uint64_t all = 0;
  std::uint64_t sameUser = 0;
  std::uint64_t memory = 0;
  bool shared = false;
  for (const auto& [key, other] : disk.attempts) {
    if (!holdsSlots(other)) continue;
    const Requirement& requirement = other.spec.jobClass->requirement;
    const std::uint32_t tasks = std::max(other.spec.jobClass->tasks, other.tasks);
    all += tasks;
    if (other.execution.account == attempt.execution.account) sameUser += tasks;
    for (const Usage& usage : requirement.usage) memory += sizeInBytes(usage.thousandths);
    shared |= key != attempt.key &&
              (requirement.exclusive || attempt.spec.jobClass->requirement.exclusive);
  }
  // Any other back end makes jobs wait for its hosts.
  if (!config.adapter.queuesJobs) {
    const AttemptKey& key = attempt.key;
    if (all > config.slots) fail(key.origin, key.id, "was given slots that were not free");
    // Attempts found in the spool can add up to more than there is. A job that needs none may
    // start.
    if (memory > kHostMemory && !attempt.spec.jobClass->requirement.usage.empty())
      fail(key.origin, key.id, "was given memory that was not free");
    if (shared) fail(key.origin, key.id, "shares its host, against -x");
    if (const std::string_view fault = faultInGpus(disk, attempt); !fault.empty())
      fail(key.origin, key.id, fault);
  }
  for (const LimitConfig& limit : config.limits) {
    if (limit.resource == Resource::Slots && (limit.users.each ? sameUser : all) > limit.max) {
      fail(attempt.key.origin, attempt.key.id, "was started past " + limit.keyword);
    }
  }
}

void Judge::rewound(const std::string& cluster, const Disk& disk, const std::set<AttemptKey>& spool,
                    const std::set<Unit>& atPeers, std::map<std::string, JobId> idsSeen) {
  rewound_ = cluster;
  idsSeen_ = std::move(idsSeen);
  for (auto& [unit, job] : jobs_) {
    if (job.origin != cluster) continue;
    const bool unrecorded = job.lastStarted && job.lastStarted->first == cluster &&
                            !spool.contains(job.lastStarted->second);
    // A `bsub` that is still asking cannot be told from a new one.
    job.mayRunTwice = unrecorded || !job.id;
    job.missingAfterRewind = !disk.tokens.contains(unit.token);
    job.mayBeForgotten = job.missingAfterRewind && job.alive.empty() && !atPeers.contains(unit);
    job.disturbed = true;
    ++job.losses;
  }
}

void Judge::forgive(const std::string& cluster) {
  for (auto& [unit, job] : jobs_) job.mayRunTwice |= job.origin == cluster && wasRewound(cluster);
}

void Judge::checkArrayEnding(const std::string& origin, const Disk& disk, const JobView& array) {
  std::map<JobState, std::uint32_t> elements;
  for (const auto& [ref, ended] : disk.history) {
    if (ref.origin.empty() && ref.id == array.ref.id && ref.index != 0) ++elements[ended.state];
  }
  if (array.array->done != elements[JobState::Done] ||
      array.array->exited != elements[JobState::Exited] ||
      (array.state == JobState::Done) != (array.array->exited == 0))
    fail(origin, array.ref.id, "does not sum up its elements");
}

void Judge::checkEndings(const std::string& origin, const Disk& disk) const {
  for (const auto& [ref, ended] : disk.history) {
    if (ended.array) checkArrayEnding(origin, disk, ended);
  }
  for (const auto& [unit, job] : jobs_) {
    if (job.origin != origin || !job.id) continue;
    const JobId* id = lookUp(disk.tokens, unit.token);
    const JobView* ended = id == nullptr ? nullptr : lookUp(disk.history, {"", *id, unit.index});
    if (ended == nullptr && job.mayBeForgotten) continue;
    if (ended == nullptr || ended->spec.token != unit.token)
      fail(origin, job.id, "was acknowledged, and is lost");
    checkEnding(job, *ended);
  }
}

void Judge::checkEnding(const Record& job, const JobView& ended) const {
  const std::string& origin = job.origin;
  if (ended.state == JobState::Done && !job.succeeded)
    fail(origin, job.id, "is DONE, though it never succeeded");
  if (ended.state == JobState::Done && !job.resultsHome)
    fail(origin, job.id, "is DONE without its files");
  if (job.disturbed) return;
  const RunResult& result = ended.result.value();
  if (result.reason == EndReason::Orphan && job.behaviour.after &&
      (wasRewound(origin) || exitedOnce_.contains({origin, *job.behaviour.after})))
    return;
  if (job.starts == 0 || !result.hasExitCode || result.exitCode != job.behaviour.exitCode) {
    fail(origin, job.id,
         "did not end with its own exit code: " + endingOf(ended) + " " + result.message);
  }
  if (!job.outputWritten || !ended.kept.problem.empty())
    fail(origin, job.id, "ended without its output " + ended.kept.problem);
}

}  // namespace ferry::sim
