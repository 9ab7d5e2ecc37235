#include "gateway/core/state/ledger.h"

#include <cassert>
#include <iterator>
#include <utility>

#include "schema/logic/slurm_ids.h"

namespace ferry {

template <class Record, class Key>
const Record* Ledger::findInTurn(const std::map<Key, std::size_t>& places, const Key& key) const {
  const auto place = places.find(key);
  return place == places.end() ? nullptr : std::get_if<Record>(&changes_[place->second]);
}

void Ledger::restore(Identity identity) {
  identity_ = std::move(identity);
  clock_.resume(identity_.retentionTime);
}

void Ledger::write(Change change) {
  if (auto* cleanup = std::get_if<CleanupTask>(&change)) cleanup->due = clock_.at(cleanup->due);
  // A change is large, and a busy turn is likely to have as many as the last.
  if (changes_.empty()) changes_.reserve(lastTurnsChanges_);
  changes_.push_back(std::move(change));
}

void Ledger::putOff(CleanupTask cleanup, WallTime until) {
  write(FinishCleanup{.cleanup = cleanup, .putOff = true});
  cleanup.due = until;
  write(std::move(cleanup));
}

void Ledger::addSubmission(StoredSubmission submission) {
  tokens_[submission.token] = submissions_[submission.id] = changes_.size();
  write(std::move(submission));
}

std::optional<JobId> Ledger::findToken(const Token& token) const {
  if (const auto* submission = findInTurn<StoredSubmission>(tokens_, token)) return submission->id;
  return archive_.findToken(token);
}

std::optional<JobDetails> Ledger::findDetails(JobId id) const {
  if (const auto* submission = findInTurn<StoredSubmission>(submissions_, id))
    return submission->details;
  return archive_.findDetails(id);
}

std::optional<StoredSubmission> Ledger::findSubmission(JobId id) const {
  if (const auto* submission = findInTurn<StoredSubmission>(submissions_, id)) return *submission;
  return archive_.findSubmission(id);
}

bool Ledger::isIdTaken(JobId id) const {
  const auto takesIt = [&](const StoredSubmission& job) {
    return lastIdOf(job.id, job.details) >= id;
  };
  if (const auto next = submissions_.upper_bound(id);
      next != submissions_.begin() &&
      takesIt(std::get<StoredSubmission>(changes_[std::prev(next)->second])))
    return true;
  const std::optional<StoredSubmission> stored = archive_.findSubmissionBefore(id.next());
  return stored && takesIt(*stored);
}

void Ledger::addHistory(JobView job, const Config& config) {
  AttemptKey key = job.lastAttempt;
  key.origin = job.ref.origin;
  const WallTime now = clock_.now().wall;
  write(CleanupTask{now + config.cleanPeriod, CleanupKind::Unlist, key});
  write(CleanupTask{now + std::max(config.historyPeriod, config.cleanPeriod), CleanupKind::Forget,
                    key});
  ended_[job.ref] = changes_.size();
  write(AddHistory{std::move(job)});
}

void Ledger::dropHistory(const JobRef& job) {
  ended_[job] = changes_.size();
  write(DropHistory{job});
}

std::optional<JobView> Ledger::findEnded(const JobRef& job) const {
  if (const auto* added = findInTurn<AddHistory>(ended_, job)) return added->job;
  return ended_.contains(job) ? std::nullopt : archive_.findEnded(job);
}

std::set<std::uint32_t> Ledger::endedIndexes(const JobRef& job) const {
  const std::vector<std::uint32_t> stored = archive_.endedIndexes(job);
  std::set<std::uint32_t> indexes(stored.begin(), stored.end());
  const auto last = ended_.lower_bound({job.origin, job.id.next()});
  for (auto added = ended_.lower_bound({job.origin, job.id}); added != last; ++added)
    indexes.insert(added->first.index);
  return indexes;
}

void Ledger::holdContents(const JobSpec& spec) {
  for (const ContentRef& content : spec.contents()) {
    if (content.bytes != 0) ++holders_[content.hash];
  }
}

void Ledger::releaseContents(const JobSpec& spec) {
  for (const ContentRef& content : spec.contents()) {
    if (content.bytes == 0) continue;
    const auto holders = holders_.find(content.hash);
    assert(holders != holders_.end());
    if (--holders->second == 0) {
      holders_.erase(holders);
      released_.insert(content.hash);
    }
  }
}

void Ledger::retainContents(const JobSpec& spec, Seconds period) {
  const WallTime now = clock_.time();
  for (const ContentRef& content : spec.contents()) {
    const auto retained = retained_.find(content.hash);
    if (content.bytes == 0 || (retained != retained_.end() && retained->second >= now + period))
      continue;
    // A little longer than asked, so that one record serves the jobs that end soon after.
    const Retention retention{content.hash, now + period + Millis(period) / 16};
    restore(retention);
    write(retention);
  }
}

void Ledger::restore(const Retention& retention) {
  WallTime& until = retained_[retention.hash];
  expiries_.erase({until, retention.hash});
  until = retention.until;
  expiries_.emplace(until, retention.hash);
}

void Ledger::expireRetentions() {
  for (; !expiries_.empty() && expiries_.begin()->first <= clock_.time();
       expiries_.erase(expiries_.begin())) {
    const ContentHash& hash = expiries_.begin()->second;
    retained_.erase(hash);
    released_.insert(hash);
    write(DropRetention{hash});
  }
}

std::optional<SteadyTime> Ledger::deadline() const {
  if (expiries_.empty()) return std::nullopt;
  return clock_.now().steady + (expiries_.begin()->first - clock_.time());
}

void Ledger::offerContent(Content content) {
  if (!holders_.contains(content.hash) || contents_.contains(content.hash) ||
      archive_.hasContent(content.hash)) {
    return;
  }
  contents_[content.hash] = changes_.size();
  write(std::move(content));
}

bool Ledger::hasContent(const ContentRef& content) const {
  return content.bytes == 0 || contents_.contains(content.hash) ||
         archive_.hasContent(content.hash);
}

std::optional<std::string> Ledger::findContent(const ContentRef& content) const {
  if (const auto* added = findInTurn<Content>(contents_, content.hash)) return added->bytes;
  return archive_.findContent(content.hash);
}

// After a restart the clock resumes from the stored reading, so a stale reading only delays
// clean-up. It is therefore stored mostly along with other changes, and seldom costs a commit of
// its own.
void Ledger::storeRetentionTime() {
  const Seconds gap = identityChanged_ || !changes_.empty() ? Seconds(1) : std::chrono::minutes(10);
  if (clock_.time() >= identity_.retentionTime + gap)
    changeIdentity().retentionTime = clock_.time();
}

std::vector<Change> Ledger::take() {
  storeRetentionTime();
  if (std::exchange(identityChanged_, false)) write(identity_);
  // Content is dropped only now, since a later event of the turn may have needed it again.
  for (const ContentHash& hash : std::exchange(released_, {})) {
    if (!holders_.contains(hash) && !retained_.contains(hash)) write(DropContent{hash});
  }
  tokens_.clear();
  submissions_.clear();
  ended_.clear();
  contents_.clear();
  if (!changes_.empty()) lastTurnsChanges_ = changes_.size();
  return std::exchange(changes_, {});
}

}  // namespace ferry
