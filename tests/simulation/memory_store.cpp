#include "tests/simulation/memory_store.h"

#include <iterator>

#include "schema/wire/codec.h"

namespace ferry::sim {
namespace {

template <class Record>
Record recoded(const Record& record) {
  return decode<Record>(encode(record));
}

template <class Value>
std::optional<Value> copyOf(const Value* value) {
  return value == nullptr ? std::nullopt : std::optional(*value);
}

}  // namespace

void Disk::commit(std::span<const Change> changes) {
  const auto keyOf = [](const CleanupTask& cleanup) {
    return std::tuple(cleanup.due, cleanup.kind, cleanup.key);
  };
  const Overloaded apply{
      [&](const Identity& record) { identity = record; },
      [&](const Account& record) { accounts[record.name] = record; },
      [&](const Group& record) { groups[record.name] = record; },
      [&](const KnownName& record) { knownNames[record.name] = record; },
      [&](const PeerRecord& record) { peers[record.cluster] = record; },
      [&](const OutboxEntry& record) { outbox[{record.peer, record.sequence}] = record; },
      [&](const Job& record) { jobs[record.key()] = record; },
      [&](const Attempt& record) { attempts[record.key] = record; },
      [&](const Retention& record) { retentions[record.hash] = record; },
      [&](const Content& record) { contents[record.hash] = record.bytes; },
      [&](const CleanupTask& record) { cleanups[keyOf(record)] = record; },
      [&](const StoredSubmission& record) {
        submissions[record.id] = record;
        tokens[record.token] = record.id;
      },
      [&](const JobName& record) {
        names.erase({record.user, record.name, record.id});
        if (!record.former) names.emplace(record.user, record.name, record.id);
      },
      [&](const PastUse& record) {
        pastUses[{record.queue, record.user, record.userGroup}] = record;
      },
      [&](const ConfigEdit& record) { edits[record.number] = record; },
      [&](const Reservation& record) { reservations[record.id] = record; },
      [&](const JobSetVersion& record) { jobSets[{record.set, record.version}] = record; },
      [&](const DropJobSetVersion& change) { jobSets.erase({change.set, change.version}); },
      [&](const AccessToken& record) { accessTokens[record.hash] = record; },
      [&](const DropAccessToken& change) { accessTokens.erase(change.hash); },
      [&](const StateChanges& record) { stateChanges[record.last()] = record; },
      [&](const DropStateChanges& change) {
        stateChanges.erase(stateChanges.begin(), stateChanges.lower_bound(change.before));
      },
      [&](const DropEdit& change) { edits.erase(change.number); },
      [&](const DropReservation& change) { reservations.erase(change.id); },
      [&](const JobGroup& record) { jobGroups[record.path] = record; },
      [&](const DropJobGroup& change) { jobGroups.erase(change.path); },
      [&](const AddHistory& change) { history[change.job.ref] = change.job; },
      [&](const DropHistory& change) { history.erase(change.job); },
      [&](const DropJob& change) { jobs.erase({change.id, change.index}); },
      [&](const DropAttempt& change) { attempts.erase(change.key); },
      [&](const DropOutboxEntry& change) { outbox.erase({change.peer, change.sequence}); },
      [&](const DropContent& change) { contents.erase(change.hash); },
      [&](const DropRetention& change) { retentions.erase(change.hash); },
      // No run lasts long enough for the history to forget a job.
      [&](const FinishCleanup& change) { cleanups.erase(keyOf(change.cleanup)); }};
  for (const Change& change : changes) std::visit(apply, change);
  commits += changes.empty() ? 0U : 1U;
}

void Disk::load(const std::function<void(LiveRecord&&)>& visit) const {
  const auto visitAll = [&](const auto&... tables) {
    const auto visitTable = [&](const auto& table) {
      for (const auto& [key, record] : table) visit(recoded(record));
    };
    (visitTable(tables), ...);
  };
  if (identity) visit(recoded(*identity));
  visitAll(accounts, groups, knownNames, peers, outbox, jobs, attempts, pastUses, edits,
           reservations, jobGroups, retentions, jobSets, accessTokens);
  if (!stateChanges.empty()) visit(recoded(stateChanges.rbegin()->second));
}

std::optional<JobId> DiskArchive::findToken(const Token& token) const {
  return copyOf(lookUp(disk_.tokens, token));
}

std::optional<StoredSubmission> DiskArchive::findSubmission(JobId id) const {
  return copyOf(lookUp(disk_.submissions, id));
}

std::optional<StoredSubmission> DiskArchive::findSubmissionBefore(JobId id) const {
  const auto next = disk_.submissions.lower_bound(id);
  return next == disk_.submissions.begin() ? std::nullopt : std::optional(std::prev(next)->second);
}

std::vector<std::uint32_t> DiskArchive::endedIndexes(const JobRef& job) const {
  std::vector<std::uint32_t> indexes;
  const auto last = disk_.history.lower_bound({job.origin, job.id.next()});
  for (auto ended = disk_.history.lower_bound({job.origin, job.id}); ended != last; ++ended)
    indexes.push_back(ended->first.index);
  return indexes;
}

// This disk unlists no job, so a name that is not listed has no latest job either.
std::vector<JobId> DiskArchive::findNamed(const JobName& name, bool asPrefix, NameScope scope,
                                          std::size_t most) const {
  std::vector<JobId> ids;
  if (scope == NameScope::Latest) return ids;
  for (auto entry = disk_.names.lower_bound({name.user, name.name, JobId()});
       entry != disk_.names.end() && ids.size() < most; ++entry) {
    const auto& [user, known, id] = *entry;
    if (user != name.user || !(asPrefix ? known.starts_with(name.name) : known == name.name)) break;
    ids.push_back(id);
  }
  return ids;
}

std::optional<JobView> DiskArchive::findEnded(const JobRef& job) const {
  const JobView* ended = lookUp(disk_.history, job);
  return ended == nullptr ? std::nullopt : std::optional(recoded(*ended));
}

std::optional<std::string> DiskArchive::findContent(const ContentHash& hash) const {
  return copyOf(lookUp(disk_.contents, hash));
}

}  // namespace ferry::sim
