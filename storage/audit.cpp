#include "storage/audit.h"

#include <fmt/core.h>

#include <algorithm>

#include "schema/logic/job_paths.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/slurm_ids.h"
#include "storage/records.h"

namespace ferry {
namespace {

using keys::Table;

std::string sameFields(Table table, std::string_view key) {
  return keys::begin(table).append(key.substr(1));
}

std::vector<Edit> dropsOfOutbox(rocksdb::DB& db, const std::string& peer) {
  std::vector<Edit> drops;
  database::forEach(db, keys::outboxOf(peer),
                    [&](std::string_view key, std::string_view /*value*/) {
                      drops.push_back({std::string(key)});
                    });
  return drops;
}

class Auditor {
 public:
  Auditor(rocksdb::DB& db, const std::function<void(const Fault&)>& found)
      : db_(db),
        found_(found),
        identity_(find<Identity>(keys::begin(Table::Identity))),
        indexesUsers_(database::getNumber(db, keys::begin(Table::Version)) > Store::kOldestFormat) {
  }

  void check(const std::string& key, std::string_view value) {
    if (const std::string problem = whyUnreadable(key, value); !problem.empty()) {
      return drop(key, fmt::format("{} cannot be read: {}", describeKey(key), problem));
    }
    switch (static_cast<Table>(key.front())) {
      case Table::Job:
        return check(decode<Job>(value));
      case Table::Attempt:
        return check(decode<Attempt>(value));
      case Table::StoredSubmission:
        return check(decode<StoredSubmission>(value));
      case Table::History:
        requireUsersEntries(decode<JobView>(value));
        return check(decode<JobView>(value));
      case Table::HistoryOfUser:
      case Table::RecentOfUser:
        return checkUsersEntry(key);
      case Table::JobSet:
        return check(decode<JobSetVersion>(value));
      case Table::Peer:
        return check(decode<PeerRecord>(value));
      case Table::Outbox:
        return requirePeer(decode<OutboxEntry>(value).peer);
      case Table::Token:
        return checkToken(key, {*wholeNumber(value)});
      case Table::Content:
        return requireIndexEntry(sameFields(Table::KnownContent, key), "");
      case Table::KnownContent:
        return requireIndexedRecord(key, Table::Content);
      case Table::Recent:
        return requireIndexedRecord(key, Table::History);
      default:
        return;
    }
  }

  void finish(std::uint64_t records) {
    if (!identity_ && records > 1) found_({"the identity is missing"});
    if (!identity_ || highestId_ <= identity_->lastJobId) return;
    identity_->lastJobId = highestId_;
    found_({fmt::format("job {} is past the last id given", highestId_.value),
            "ids go on from there",
            {{keys::begin(Table::Identity), encode(*identity_)}}});
  }

 private:
  // An unreadable record counts as missing here. It is reported when the scan reaches it.
  [[nodiscard]] std::optional<std::string> get(const std::string& key) const {
    std::optional<std::string> value = database::get(db_, key);
    return value && whyUnreadable(key, *value).empty() ? value : std::nullopt;
  }

  template <class Record>
  [[nodiscard]] std::optional<Record> find(const std::string& key) const {
    return database::decodeIfFound<Record>(get(key));
  }

  [[nodiscard]] bool hasContents(const JobSpec& spec) const {
    return std::ranges::all_of(spec.contents(), [&](const auto& content) {
      return content.bytes == 0 || database::get(db_, keys::content(content.hash));
    });
  }

  [[nodiscard]] bool isHere(const std::string& cluster) const {
    return identity_ && identity_->cluster == cluster;
  }

  void drop(const std::string& key, std::string problem) const {
    found_({std::move(problem), "dropped", {{key}}});
  }

  void requireIndexEntry(const std::string& key, const std::string& value) const {
    if (!get(key)) found_({describeKey(key) + " is missing", "made again", {{key, value}}});
  }

  void requireIndexedRecord(const std::string& key, Table table) const {
    if (!database::get(db_, sameFields(table, key))) drop(key, describeKey(key) + " marks nothing");
  }

  void requireUsersEntries(const JobView& ended) const {
    if (!indexesUsers_) return;
    requireIndexEntry(keys::endedOf(Table::HistoryOfUser, ended), "");
    if (get(keys::recent(ended.ref)))
      requireIndexEntry(keys::endedOf(Table::RecentOfUser, ended), "");
  }

  void checkUsersEntry(const std::string& key) const {
    const auto table = static_cast<Table>(key.front());
    const auto ended = find<JobView>(keys::historyOfUsers(key));
    if (!ended || keys::endedOf(table, *ended) != key ||
        (table == Table::RecentOfUser && !get(keys::recent(ended->ref))))
      drop(key, describeKey(key) + " marks nothing");
  }

  // A version is a difference from the one before, and means nothing without it.
  void check(const JobSetVersion& record) const {
    if (record.version == 0 || get(keys::jobSet(record.set, record.version - 1))) return;
    drop(keys::of(record),
         fmt::format("job set {} has no version {}", record.set.value, record.version - 1));
  }

  // Returns whether the job's gate is sound. A dependency that has lost its jobs must neither start
  // the job nor end it, so it is replaced by one on a job that does not exist.
  [[nodiscard]] bool checkGate(const Job& job, const std::string& name) const {
    const auto isLost = [&](const ConditionStep& step) {
      return step.set && !database::get(db_, keys::jobSet(step.set, step.setVersion));
    };
    if (!job.gate || std::ranges::none_of(job.gate->condition, isLost)) return true;
    Job mended = job;
    mended.gate = std::make_shared<const StartCondition>(
        StartCondition{.condition = {{.jobs = {JobRef()}}}, .begin = job.gate->begin});
    found_({name + " has lost the jobs that it depends on",
            "it waits until `bmod` gives it another dependency",
            {{keys::job(job.key()), encode(mended)}}});
    return false;
  }

  void requirePeer(const std::string& cluster) const {
    if (!identity_ || isHere(cluster) || get(keys::peer(cluster))) return;
    found_({fmt::format("peer {} has no record", cluster), "it will be reconciled",
            restartNumbering(db_, {.cluster = cluster})});
  }

  void checkToken(const std::string& key, JobId id) const {
    const auto submission = find<StoredSubmission>(keys::submission(id));
    if (!submission || keys::token(submission->token) != key) {
      drop(key, fmt::format("a token of job {} has no submission", id.value));
    }
  }

  void check(const Job& job) {
    highestId_ = std::max(highestId_, slurmJobIdOf(job.spec, job.key()));
    const std::string name =
        fmt::format("job {} of {}", toString(job.key().ref()), job.spec.jobClass->user);
    if (const auto ended = find<JobView>(keys::history(job.key().ref()))) {
      const bool stale = job.lastAttempt <= ended->lastAttempt.attempt;
      return found_({name + " is both unfinished and ended",
                     stale ? "it stays ended" : "it stays unfinished",
                     {{stale ? keys::job(job.key()) : keys::history(ended->ref)}}});
    }
    const auto submission = find<StoredSubmission>(keys::submission(job.id));
    if (!submission || !hasContents(job.spec)) {
      return salvageJob(
          job, submission,
          name + (submission ? " has no script or environment" : " has no submission"));
    }
    if (!checkGate(job, name) || !job.placement) return;
    requirePeer(job.placement->cluster);
    if (isHere(job.placement->cluster) && !get(keys::attempt(job.placement->key))) {
      remakeAttempt(job, submission->details, name + " was placed here, and has no attempt");
    }
  }

  // The job has lost data that it needs to be placed again, but an existing attempt can still be
  // followed to its end.
  void salvageJob(Job job, const std::optional<StoredSubmission>& submission,
                  std::string problem) const {
    if (!job.placement) return found_({std::move(problem), "it is lost", {{keys::job(job.key())}}});
    job.adopted = true;
    job.spec.script = job.spec.environment = job.spec.screenedEnvironment = {};
    found_({std::move(problem),
            "its present run is followed, and it cannot run again",
            {{keys::job(job.key()), encode(job)},
             {keys::submission(job.id),
              encode(submission.value_or(StoredSubmission{job.id, job.spec.token}))}}});
  }

  // The new attempt is marked as `prepared`, so that the gateway looks for it in the spool and
  // never creates its folder a second time.
  void remakeAttempt(const Job& job, const JobDetails& details, std::string problem) const {
    const Placement& placement = *job.placement;
    Attempt attempt{.key = placement.key,
                    .spec = job.spec,
                    .details = details,
                    .queue = placement.queue,
                    .sharedFiles = true,
                    .received = placement.time,
                    .account = find<Account>(keys::account(job.spec.jobClass->user)),
                    .execution = placement.execution,
                    .intent = job.intent,
                    .killedBy = job.killedBy,
                    .prepared = true};
    if (!attempt.account) return drop(keys::job(job.key()), std::move(problem));
    attempt.execution.phase = std::max(attempt.execution.phase, Phase::Starting);
    found_({std::move(problem),
            "the spool will be asked",
            {{keys::attempt(attempt.key), encode(attempt)}}});
  }

  void check(const Attempt& attempt) const {
    requirePeer(attempt.key.origin);
    // An attempt that is being killed may rightly have no job, since its job may have given up on
    // it.
    if (!isHere(attempt.key.origin) || attempt.intent == Intent::Kill) return;
    const std::string name = "attempt " + attemptName(attempt.key);
    if (!attempt.prepared && !hasContents(attempt.spec)) {
      drop(keys::attempt(attempt.key), name + " has no script or environment");
    } else if (!hasJob(attempt)) {
      found_({name + " belongs to no job",
              "it is taken back in if the spool has it",
              {{keys::attempt(attempt.key)}}});
    }
  }

  // After a collision of ids, a job's id differs from that in its attempt's key, so the job is also
  // sought by its token.
  [[nodiscard]] bool hasJob(const Attempt& attempt) const {
    const auto byToken = wholeNumber(get(keys::token(attempt.spec.token)).value_or(""));
    return std::ranges::any_of(std::array{attempt.key.id, JobId{byToken.value_or(0)}},
                               [&](JobId id) {
                                 const auto job = find<Job>(keys::job({id, attempt.key.index}));
                                 return job && job->placement && job->placement->key == attempt.key;
                               });
  }

  void check(const StoredSubmission& submission) {
    const JobId id = submission.id;
    highestId_ = std::max(highestId_, lastIdOf(id, submission.details));
    if (get(keys::job({id})) || get(keys::history({"", id}))) {
      return requireIndexEntry(keys::token(submission.token), std::to_string(id.value));
    }
    found_({fmt::format("job {} has nothing but its submission", id.value),
            "it is lost, unless a peer or the spool has it",
            {{keys::submission(id)}}});
  }

  void check(JobView ended) {
    // An element may outlast its array in the history, if a dependency has kept it.
    if (!ended.ref.origin.empty() || ended.ref.index != 0) return;
    const JobId id = ended.ref.id;
    highestId_ = std::max(highestId_, id);
    if (get(keys::submission(id))) return;
    ended.adopted = true;
    found_({fmt::format("ended job {} has no submission", id.value),
            "it cannot be requeued",
            {{keys::history(ended.ref), encode(ended)},
             {keys::submission(id), encode(StoredSubmission{id, ended.spec.token})}}});
  }

  void check(const PeerRecord& peer) const {
    const Progress& progress = peer.progress;
    bool sound =
        progress.acknowledged <= progress.transmitted && progress.transmitted <= peer.queued;
    Sequence last = progress.acknowledged;
    for (const Edit& entry : dropsOfOutbox(db_, peer.cluster)) {
      last = last.next();
      sound &= entry.key == keys::outbox(peer.cluster, last);
    }
    if (sound && last == peer.queued) return;
    found_({fmt::format("the outbox for {} does not hold just the messages after {} and up to {}",
                        peer.cluster, progress.acknowledged.value, peer.queued.value),
            "it will be reconciled", restartNumbering(db_, peer)});
  }

  rocksdb::DB& db_;
  const std::function<void(const Fault&)>& found_;
  std::optional<Identity> identity_;
  bool indexesUsers_;
  JobId highestId_;
};

}  // namespace

std::uint64_t audit(rocksdb::DB& db, const std::function<void(const Fault&)>& found) {
  Auditor auditor(db, found);
  std::uint64_t records = 0;
  database::forEach(db, "", [&](std::string_view key, std::string_view value) {
    auditor.check(std::string(key), value);
    ++records;
  });
  auditor.finish(records);
  return records;
}

std::vector<Edit> restartNumbering(rocksdb::DB& db, PeerRecord peer) {
  std::vector<Edit> edits = dropsOfOutbox(db, peer.cluster);
  peer.progress = {};
  peer.queued = {};
  edits.push_back({keys::peer(peer.cluster), encode(peer)});
  return edits;
}

}  // namespace ferry
