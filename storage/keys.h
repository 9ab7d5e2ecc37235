// The store's keys: a prefix byte, then fields written so that their bytes sort as the fields do.
// docs/internals/store.md lists them. A change here needs a new Store::kFormatVersion.
#pragma once

#include <string>
#include <string_view>

#include "schema/records.h"
#include "schema/state_changes.h"

namespace ferry::keys {

enum class Table : char {
  Attempt = 'A',
  Content = 'B',
  CleanupTask = 'C',
  Reservation = 'D',
  Edit = 'E',
  PastUse = 'F',
  Group = 'G',
  History = 'H',
  Identity = 'I',
  Job = 'J',
  KnownContent = 'K',
  Retention = 'L',
  LatestOfName = 'M',
  Name = 'N',
  Outbox = 'O',
  Peer = 'P',
  RecentOfUser = 'Q',
  Recent = 'R',
  StoredSubmission = 'S',
  Token = 'T',
  Account = 'U',
  Version = 'V',
  HistoryOfUser = 'W',
  JobSet = 'X',
  KnownName = 'Y',
  AccessToken = 'Z',
  StateChanges = 'c',
  JobGroup = 'g',
};

// Every key of a table begins with this. A table of one record keeps it under just this key.
std::string begin(Table table);
// Returns the least key above all that begin with `prefix`, or an empty text if there is none.
std::string after(std::string prefix);

std::string account(std::string_view name);
std::string group(const Group& group);
std::string knownName(std::string_view name);
std::string peer(std::string_view cluster);
std::string outbox(std::string_view peer, Sequence sequence);
// Every key of that peer's outbox begins with this.
std::string outboxOf(std::string_view peer);
std::string job(JobKey job);
std::string name(const JobName& job);
std::string latestOfName(const JobName& job);
// Returns the prefix of the keys, in Table::Name or Table::LatestOfName, for that user and name.
// With `asPrefix`, it also covers longer names.
std::string namesFrom(Table table, const JobName& job, bool asPrefix);
std::string attempt(const AttemptKey& key);
std::string submission(JobId id);
std::string token(const Token& token);
std::string content(const ContentHash& hash);
std::string knownContent(const ContentHash& hash);
std::string retention(const ContentHash& hash);
std::string pastUse(const PastUse& use);
std::string edit(std::uint64_t number);
std::string reservation(std::string_view id);
std::string jobGroup(std::string_view path);
std::string accessToken(const ContentHash& hash);
std::string stateChanges(EventId last);
std::string history(const JobRef& job);
std::string recent(const JobRef& job);
// Returns the prefix of the user's keys in Table::HistoryOfUser or Table::RecentOfUser.
std::string endedOf(Table table, std::string_view user);
// Returns the job's key in one of those two tables.
std::string endedOf(Table table, std::string_view user, const JobRef& job);
inline std::string endedOf(Table table, const JobView& job) {
  return endedOf(table, job.spec.jobClass->user, job.ref);
}
std::string jobSet(JobSetId set, std::uint32_t version);
std::string cleanup(const CleanupTask& cleanup);
// Returns a key that sorts before every clean-up task that is due then or later, and after all
// earlier ones.
std::string cleanupsFrom(WallTime due);

// These give the key under which each kind of record is kept.
inline std::string of(const Identity& /*record*/) { return begin(Table::Identity); }
inline std::string of(const Account& record) { return account(record.name); }
inline std::string of(const Group& record) { return group(record); }
inline std::string of(const KnownName& record) { return knownName(record.name); }
inline std::string of(const PeerRecord& record) { return peer(record.cluster); }
inline std::string of(const OutboxEntry& record) { return outbox(record.peer, record.sequence); }
inline std::string of(const Job& record) { return job(record.key()); }
inline std::string of(const Attempt& record) { return attempt(record.key); }
inline std::string of(const StoredSubmission& record) { return submission(record.id); }
inline std::string of(const Retention& record) { return retention(record.hash); }
inline std::string of(const PastUse& record) { return pastUse(record); }
inline std::string of(const ConfigEdit& record) { return edit(record.number); }
inline std::string of(const Reservation& record) { return reservation(record.id); }
inline std::string of(const JobGroup& record) { return jobGroup(record.path); }
inline std::string of(const JobSetVersion& record) { return jobSet(record.set, record.version); }
inline std::string of(const AccessToken& record) { return accessToken(record.hash); }
inline std::string of(const StateChanges& record) { return stateChanges(record.last()); }
inline std::string of(const JobView& record) { return history(record.ref); }
inline std::string of(const CleanupTask& record) { return cleanup(record); }

// Returns the array index in a `history` key, given the key of the whole array.
std::uint32_t indexIn(std::string_view key, std::string_view arrayKey);

// Returns the `history` key of the job that a `recent` key refers to.
std::string historyOfRecent(std::string_view recentKey);
// The same for an `endedOf` key.
std::string historyOfUsers(std::string_view usersKey);

}  // namespace ferry::keys
