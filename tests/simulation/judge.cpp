#include "tests/simulation/judge.h"

#include <algorithm>

#include "schema/lsf_words.h"
#include "schema/requirement_text.h"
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

}  // namespace

void Judge::submitting(const std::string& origin, const Token& token, Behaviour behaviour) {
  jobs_[token] = {.origin = origin, .behaviour = behaviour};
}

void Judge::acknowledged(const Token& token, JobId id, const Disk& disk) {
  Record& job = jobs_.at(token);
  job.id = id;
  ++acknowledged_;
  if (!disk.jobs.contains(id) && !disk.history.contains({"", id}))
    fail(job.origin, id, "was acknowledged before it was stored");
  if (!ids_.try_emplace({job.origin, id}, token).second && !wasRewound(job.origin))
    fail(job.origin, id, "is the id of two jobs");
}

void Judge::controlling(const Token& token, Action action) {
  Record& job = jobs_.at(token);
  job.requeues += action == Action::Requeue || action == Action::RequeueHeld ? 1 : 0;
  job.disturbed |= action == Action::Kill || action == Action::Remove;
  job.givenUp |= action == Action::Remove;
}

void Judge::abandoning(const std::string& origin, const std::string& peer, const Disk& disk) {
  for (auto& [token, job] : jobs_)
    job.mayBeForgotten |= job.origin == peer && wasRewound(peer) && job.missingAfterRewind;
  for (const auto& [id, stored] : disk.jobs) {
    if (!stored.placement || stored.placement->cluster != peer) continue;
    Record& job = jobs_.at(stored.spec.token);
    job.givenUp = job.disturbed = true;
    ++job.losses;
  }
  forgive(origin);
}

void Judge::started(const RunSheet& sheet, std::uint32_t slots) {
  const AttemptKey& key = sheet.key;
  Record& job = jobs_.at(sheet.spec.token);
  timeline_.trace(sheet.cluster, [&] { return label(key) + " STARTS"; });
  const bool again = !startedAttempts_.insert(key).second;
  const std::uint32_t allowed = 1 + job.requeues + (sheet.spec.rerunnable ? job.losses : 0);
  ++job.starts;
  if (!job.mayRunTwice) {
    if (again) fail(key.origin, key.id, "had one attempt started twice");
    if (!job.alive.empty() && !job.givenUp)
      fail(key.origin, key.id, "has two attempts alive at once");
    if (job.starts > allowed) fail(key.origin, key.id, "ran twice");
  }
  job.lastStarted = {sheet.cluster, key};
  job.alive.insert(*job.lastStarted);
  busySlots_[sheet.cluster] += sheet.tasks;
  // A gateway that has lost its store does not know at once which slots are taken.
  if (busySlots_[sheet.cluster] > slots && !wasRewound(sheet.cluster)) {
    fail(key.origin, key.id, "started though every slot was busy");
  }
}

void Judge::ended(const RunSheet& sheet, const std::optional<RunResult>& result) {
  Record& job = jobs_.at(sheet.spec.token);
  timeline_.trace(sheet.cluster, [&] { return label(sheet.key) + (result ? " ENDS" : " DIES"); });
  job.alive.erase({sheet.cluster, sheet.key});
  busySlots_[sheet.cluster] -= sheet.tasks;
  if (result) {
    job.succeeded |= finalState(*result) == JobState::Done;
    job.outputWritten |= result->delivered;
  } else {
    ++job.losses;
    job.disturbed = true;
  }
}

void Judge::cancelled(const RunSheet& sheet) { jobs_.at(sheet.spec.token).disturbed = true; }

void Judge::outputWritten(const Token& token) { jobs_.at(token).outputWritten = true; }

void Judge::commit(const Config& config, Disk& disk, std::span<const Change> changes) {
  std::vector<const OutboxEntry*> forwards;
  std::vector<const Attempt*> starts;
  for (const Change& change : changes) {
    noteTransition(config, disk, change);
    if (const auto* job = std::get_if<Job>(&change)) {
      checkNewId(config, disk, *job);
      if (job->lastAttempt.value > kMostAttempts) fail(config.cluster, job->id, "bounces");
    }
    if (const auto* entry = std::get_if<OutboxEntry>(&change)) {
      const auto* forward = std::get_if<Forward>(&entry->message.body);
      if (forward != nullptr && !forward->mayHaveRun && !forward->withdrawn)
        forwards.push_back(entry);
    }
    if (const auto* attempt = std::get_if<Attempt>(&change)) {
      const Attempt* before = lookUp(disk.attempts, attempt->key);
      // One that is prepared already was found in the spool, not given its slots.
      if (holdsSlots(*attempt) && !attempt->prepared && (before == nullptr || !holdsSlots(*before)))
        starts.push_back(attempt);
    }
  }
  disk.commit(changes);
  for (const OutboxEntry* entry : forwards)
    checkForward(config, disk, entry->peer, std::get<Forward>(entry->message.body));
  for (const Attempt* attempt : starts) checkSlots(config, disk, *attempt);
  for (const Change& change : changes) {
    const auto* drop = std::get_if<DropJob>(&change);
    if (drop != nullptr && !disk.history.contains({"", drop->id}))
      fail(config.cluster, drop->id, "was dropped without an ending");
  }
}

void Judge::noteTransition(const Config& config, const Disk& disk, const Change& change) {
  const auto note = [&](std::string_view kind, const auto& name, const std::string& from,
                        const std::string& to) {
    if (from == to) return;
    ++timeline_.transitions[fmt::format("{} {} -> {}", kind, from, to)];
    timeline_.trace(config.cluster, [&] { return fmt::format("{}: {} -> {}", name(), from, to); });
  };
  if (const auto* job = std::get_if<Job>(&change)) {
    const Job* before = lookUp(disk.jobs, job->id);
    const std::string first = disk.history.contains({"", job->id}) ? "history" : "new";
    note(
        "job", [&] { return label(config.cluster, job->id); },
        before == nullptr ? first : stageOf(*before, config.cluster),
        stageOf(*job, config.cluster));
  } else if (const auto* ended = std::get_if<AddHistory>(&change);
             ended != nullptr && ended->job.ref.origin.empty()) {
    const Job* before = lookUp(disk.jobs, ended->job.ref.id);
    note(
        "job", [&] { return label(config.cluster, ended->job.ref.id); },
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
  const Terms& terms = *forward.spec.terms;
  const std::vector<std::string>& barred = config.findQueue(terms.queue)->forwardUsers.excluded;
  if (std::ranges::find(barred, terms.user) != barred.end())
    fail(config.cluster, forward.key.id, "was forwarded against FWD_USERS");
  for (const LimitConfig& limit : config.limits) {
    if (limit.resource != Resource::ForwardedJobs && limit.resource != Resource::ForwardedTasks)
      continue;
    std::uint64_t used = 0;
    for (const auto& [id, job] : disk.jobs) {
      const bool away = job.placement && job.placement->cluster != config.cluster &&
                        !job.placement->execution.result;
      if (away && (!limit.users.each || job.spec.terms->user == terms.user) &&
          (!limit.clusters.each || job.placement->cluster == peer)) {
        used += limit.resource == Resource::ForwardedJobs
                    ? 1
                    : std::max(job.spec.terms->tasks, job.placement->tasks);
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
    const Requirement& requirement = other.spec.terms->requirement;
    const std::uint32_t tasks = std::max(other.spec.terms->tasks, other.tasks);
    all += tasks;
    if (other.execution.account == attempt.execution.account) sameUser += tasks;
    for (const Usage& usage : requirement.usage) memory += sizeInBytes(usage.thousandths);
    shared |=
        key != attempt.key && (requirement.exclusive || attempt.spec.terms->requirement.exclusive);
  }
  // Any other back end makes jobs wait for its hosts.
  if (config.adapter == AdapterKind::Local) {
    const AttemptKey& key = attempt.key;
    if (all > config.slots) fail(key.origin, key.id, "was given slots that were not free");
    // Attempts found in the spool can add up to more than there is. A job that needs none may
    // start.
    if (memory > kHostMemory && !attempt.spec.terms->requirement.usage.empty())
      fail(key.origin, key.id, "was given memory that was not free");
    if (shared) fail(key.origin, key.id, "shares its host, against -x");
  }
  for (const LimitConfig& limit : config.limits) {
    if (limit.resource == Resource::Slots && (limit.users.each ? sameUser : all) > limit.max) {
      fail(attempt.key.origin, attempt.key.id, "was started past " + limit.keyword);
    }
  }
}

void Judge::rewound(const std::string& cluster, const Disk& disk, const std::set<AttemptKey>& spool,
                    const std::set<Token>& atPeers, std::map<std::string, JobId> idsSeen) {
  rewound_ = cluster;
  idsSeen_ = std::move(idsSeen);
  for (auto& [token, job] : jobs_) {
    if (job.origin != cluster) continue;
    const bool unrecorded = job.lastStarted && job.lastStarted->first == cluster &&
                            !spool.contains(job.lastStarted->second);
    // A `bsub` that is still asking cannot be told from a new one.
    job.mayRunTwice = unrecorded || !job.id;
    job.missingAfterRewind = !disk.tokens.contains(token);
    job.mayBeForgotten = job.missingAfterRewind && job.alive.empty() && !atPeers.contains(token);
    job.disturbed = true;
    ++job.losses;
  }
}

void Judge::forgive(const std::string& cluster) {
  for (auto& [token, job] : jobs_) job.mayRunTwice |= job.origin == cluster && wasRewound(cluster);
}

void Judge::checkEndings(const std::string& origin, const Disk& disk) const {
  for (const auto& [token, job] : jobs_) {
    if (job.origin != origin || !job.id) continue;
    const JobId* id = lookUp(disk.tokens, token);
    const JobView* ended = id == nullptr ? nullptr : lookUp(disk.history, {"", *id});
    if (ended == nullptr && job.mayBeForgotten) continue;
    if (ended == nullptr || ended->spec.token != token)
      fail(origin, job.id, "was acknowledged, and is lost");
    if (ended->state == JobState::Done && !job.succeeded)
      fail(origin, job.id, "is DONE, though it never succeeded");
    if (job.disturbed) continue;
    const RunResult& result = ended->result.value();
    if (job.starts == 0 || !result.hasExitCode || result.exitCode != job.behaviour.exitCode) {
      fail(origin, job.id,
           "did not end with its own exit code: " + endingOf(*ended) + " " + result.message);
    }
    if (!job.outputWritten || !ended->kept.problem.empty())
      fail(origin, job.id, "ended without its output " + ended->kept.problem);
  }
}

}  // namespace ferry::sim
