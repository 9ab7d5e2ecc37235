#include "tests/simulation/memory_store.h"

#include "schema/codec.h"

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
  const auto keyOf = [](const Chore& chore) {
    return std::tuple(chore.due, chore.kind, chore.key);
  };
  const Overloaded apply{[&](const Identity& record) { identity = record; },
                         [&](const Account& record) { accounts[record.name] = record; },
                         [&](const Group& record) { groups[record.name] = record; },
                         [&](const PeerRecord& record) { peers[record.cluster] = record; },
                         [&](const OutboxEntry& record) {
                           outbox[{record.peer, record.sequence}] = record;
                         },
                         [&](const Job& record) { jobs[record.id] = record; },
                         [&](const Attempt& record) { attempts[record.key] = record; },
                         [&](const Retention& record) { retentions[record.hash] = record; },
                         [&](const Content& record) { contents[record.hash] = record.bytes; },
                         [&](const Chore& record) { chores[keyOf(record)] = record; },
                         [&](const Submission& record) {
                           submissions[record.id] = record;
                           tokens[record.token] = record.id;
                         },
                         [&](const AddHistory& change) { history[change.job.ref] = change.job; },
                         [&](const DropHistory& change) { history.erase(change.job); },
                         [&](const DropJob& change) { jobs.erase(change.id); },
                         [&](const DropAttempt& change) { attempts.erase(change.key); },
                         [&](const DropOutboxEntry& change) {
                           outbox.erase({change.peer, change.sequence});
                         },
                         [&](const DropContent& change) { contents.erase(change.hash); },
                         [&](const DropRetention& change) { retentions.erase(change.hash); },
                         // No run lasts long enough for the history to forget a job.
                         [&](const FinishChore& change) { chores.erase(keyOf(change.chore)); }};
  for (const Change& change : changes) std::visit(apply, change);
}

void Disk::load(const std::function<void(LiveRecord&&)>& visit) const {
  const auto visitAll = [&](const auto&... tables) {
    const auto visitTable = [&](const auto& table) {
      for (const auto& [key, record] : table) visit(recoded(record));
    };
    (visitTable(tables), ...);
  };
  if (identity) visit(recoded(*identity));
  visitAll(accounts, groups, peers, outbox, jobs, attempts, retentions);
}

std::optional<JobId> DiskArchive::findToken(const Token& token) const {
  return copyOf(lookUp(disk_.tokens, token));
}

std::optional<JobDetails> DiskArchive::findDetails(JobId id) const {
  const Submission* submission = lookUp(disk_.submissions, id);
  return copyOf(submission == nullptr ? nullptr : &submission->details);
}

std::optional<JobView> DiskArchive::findEnded(const JobRef& job) const {
  const JobView* ended = lookUp(disk_.history, job);
  return ended == nullptr ? std::nullopt : std::optional(recoded(*ended));
}

std::optional<std::string> DiskArchive::findContent(const ContentHash& hash) const {
  return copyOf(lookUp(disk_.contents, hash));
}

}  // namespace ferry::sim
