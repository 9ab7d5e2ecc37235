#include "storage/store.h"

#include <fcntl.h>
#include <rocksdb/write_batch.h>

#include <cassert>
#include <cerrno>
#include <filesystem>
#include <unordered_map>

#include "platform/fd.h"
#include "schema/bounds.h"
#include "storage/copies.h"
#include "storage/database.h"
#include "storage/users_history.h"

namespace ferry {
namespace {

using database::check;
using database::decodeIfFound;
using database::decodeRecord;
using database::forEachRecord;
using keys::Table;

// Turns changes into one batch. Its reads see the batch, since a change may depend on an earlier
// one of the same commit.
class Writer {
 public:
  Writer(rocksdb::DB& db, std::string& oldestChanges) : db_(db), oldestChanges_(oldestChanges) {}

  // Most records are stored under one key, with no index entry.
  template <class Record>
  void operator()(const Record& record) {
    put(keys::of(record), encode(record));
  }
  void operator()(const StoredSubmission& record) {
    put(keys::of(record), encode(record));
    put(keys::token(record.token), std::to_string(record.id.value));
  }
  void operator()(const JobName& name) {
    if (name.former) {
      drop(keys::name(name));
      return dropIfLatest(name);
    }
    put(keys::name(name), std::to_string(name.id.value));
    if (latestOf(name) < name.id) put(keys::latestOfName(name), std::to_string(name.id.value));
  }
  void operator()(const Content& record) {
    put(keys::content(record.hash), record.bytes);
    put(keys::knownContent(record.hash), "");
  }
  void operator()(const AddHistory& change) {
    // Once a peer's store has been wiped, the entry that is replaced may be another user's.
    if (!change.job.ref.origin.empty()) (*this)(DropHistory{change.job.ref});
    put(keys::of(change.job), encode(change.job));
    put(keys::recent(change.job.ref), "");
    put(keys::endedOf(Table::HistoryOfUser, change.job), "");
    put(keys::endedOf(Table::RecentOfUser, change.job), "");
  }

  void operator()(const DropJob& change) { drop(keys::job({change.id, change.index})); }
  void operator()(const DropAttempt& change) { drop(keys::attempt(change.key)); }
  void operator()(const DropOutboxEntry& change) {
    drop(keys::outbox(change.peer, change.sequence));
  }
  void operator()(const DropRetention& change) { drop(keys::retention(change.hash)); }
  void operator()(const DropEdit& change) { drop(keys::edit(change.number)); }
  void operator()(const DropReservation& change) { drop(keys::reservation(change.id)); }
  void operator()(const DropJobGroup& change) { drop(keys::jobGroup(change.path)); }
  void operator()(const DropJobSetVersion& change) {
    drop(keys::jobSet(change.set, change.version));
  }
  void operator()(const DropAccessToken& change) { drop(keys::accessToken(change.hash)); }
  void operator()(const DropStateChanges& change) {
    std::uint32_t dropped = 0;
    database::scan(db_, std::string(oldestChanges_), keys::stateChanges(change.before),
                   [&](std::string_view key, std::string_view /*value*/) {
                     drop(oldestChanges_ = key);
                     return ++dropped < DropStateChanges::kMostRecords;
                   });
  }
  void operator()(const DropHistory& change) {
    if (const auto ended = decodeIfFound<JobView>(get(keys::history(change.job)))) {
      unlist(*ended);
      forget(*ended);
    }
  }
  void operator()(const DropContent& change) {
    drop(keys::content(change.hash));
    drop(keys::knownContent(change.hash));
  }
  void operator()(const FinishCleanup& change) {
    const CleanupTask& cleanup = change.cleanup;
    drop(keys::cleanup(cleanup));
    if (!change.expiresJob()) return;
    const auto ended = decodeIfFound<JobView>(get(keys::history(cleanup.key.job())));
    if (!ended || !change.isFor(*ended)) return;
    const bool forgets = cleanup.kind == CleanupKind::Forget;
    unlist(*ended);
    if (forgets) forget(*ended);
    if (!ended->ref.origin.empty() || ended->ref.index != 0) return;
    if (ended->spec.named) {
      const JobName name{ended->spec.jobClass->user, ended->spec.name, ended->ref.id};
      drop(keys::name(name));
      if (forgets) dropIfLatest(name);
    }
    if (forgets) dropSubmission(ended->ref.id);
  }

  void commit() {
    rocksdb::WriteOptions synced;
    synced.sync = true;
    check(db_.Write(synced, &batch_));
  }

 private:
  // Indexing the whole batch would cost a seventh of a large commit.
  static bool isReadHere(std::string_view key) {
    const auto table = static_cast<Table>(key.front());
    return table == Table::History || table == Table::LatestOfName ||
           table == Table::StoredSubmission;
  }

  void put(const std::string& key, std::string value) {
    check(batch_.Put(key, value));
    if (isReadHere(key)) written_[key] = std::move(value);
  }
  void drop(const std::string& key) {
    check(batch_.Delete(key));
    if (isReadHere(key)) written_[key].reset();
  }

  std::optional<std::string> get(const std::string& key) {
    assert(isReadHere(key));
    const auto written = written_.find(key);
    return written == written_.end() ? database::get(db_, key) : written->second;
  }

  void unlist(const JobView& ended) {
    drop(keys::recent(ended.ref));
    drop(keys::endedOf(Table::RecentOfUser, ended));
  }

  void forget(const JobView& ended) {
    drop(keys::history(ended.ref));
    drop(keys::endedOf(Table::HistoryOfUser, ended));
  }

  JobId latestOf(const JobName& name) {
    return {wholeNumber(get(keys::latestOfName(name)).value_or("")).value_or(0)};
  }

  void dropIfLatest(const JobName& name) {
    if (latestOf(name) == name.id) drop(keys::latestOfName(name));
  }

  void dropSubmission(JobId id) {
    if (const auto submission = decodeIfFound<StoredSubmission>(get(keys::submission(id)))) {
      drop(keys::token(submission->token));
      drop(keys::submission(id));
    }
  }

  rocksdb::DB& db_;
  std::string& oldestChanges_;
  rocksdb::WriteBatch batch_;
  std::unordered_map<std::string, std::optional<std::string>> written_;
};

}  // namespace

struct Store::State {
  database::Handle db;
  database::Watermark watermark;
  JobId lastJobId;
  std::chrono::steady_clock::time_point nextTrim;
  // No StateChanges are below this key, so a trim need not step over the tombstones there.
  std::string oldestChanges = keys::begin(Table::StateChanges);

  State(const std::string& folder, rocksdb::Env* env)
      : db(database::openForGateway(folder, env)),
        watermark(folder),
        lastJobId(database::Watermark::read(folder).lastJobId) {}
};

Store::Store(const std::string& folder, rocksdb::Env* env)
    : state_(std::make_unique<State>(folder, env)) {}

Store::~Store() = default;

rocksdb::DB& Store::db() const { return *state_->db; }

void Store::commit(std::span<const Change> changes) {
  if (changes.empty()) return;
  Writer writer(db(), state_->oldestChanges);
  for (const Change& change : changes) {
    std::visit(writer, change);
    if (const auto* identity = std::get_if<Identity>(&change))
      state_->lastJobId = identity->lastJobId;
  }
  writer.commit();
  state_->watermark.raise({db().GetLatestSequenceNumber(), state_->lastJobId});
  trimMemtable();
}

// RocksDB's own preallocation would take as much as a whole memtable for each log.
bool Store::reserveLog() const {
  std::unique_ptr<rocksdb::LogFile> log;
  if (!db().GetCurrentWalFile(&log).ok()) return true;
  const Fd file(::open((db().GetName() + log->PathName()).c_str(), O_WRONLY | O_CLOEXEC));
  const auto end = static_cast<off_t>(log->SizeFileBytes());
  const auto allocates = [&](off_t bytes) {
    return ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, end, bytes) == 0 ||
           (errno != ENOSPC && errno != EDQUOT);
  };
  return allocates(bounds::kMiB) || allocates(bounds::kMiB / 4);
}

// A large memtable pays only during a burst, when most of the outbox is deleted before it reaches a
// table. At other times it is flushed early, to save memory.
void Store::trimMemtable() {
  const auto now = std::chrono::steady_clock::now();
  if (now < state_->nextTrim) return;
  state_->nextTrim = now + Seconds(1);
  std::uint64_t bytes = 0;
  db().GetIntProperty(rocksdb::DB::Properties::kCurSizeActiveMemTable, &bytes);
  if (bytes < 768 * bounds::kKiB) return;
  // A flush that fails ends the gateway, so on a disk that is nearly full it is put off.
  std::error_code unknown;
  const std::filesystem::space_info disk = std::filesystem::space(db().GetName(), unknown);
  if (disk.capacity > 0 && disk.available < bytes + 16 * bounds::kMiB) return;
  rocksdb::FlushOptions inBackground;
  inBackground.wait = false;
  inBackground.allow_write_stall = true;
  check(db().Flush(inBackground));
}

std::uint64_t Store::backUp(const BackupOrder& order) const { return writeBackup(db(), order); }

void Store::load(const std::function<void(LiveRecord&&)>& visit) const {
  forEachRecord<Identity>(db(), Table::Identity, visit);
  forEachRecord<Account>(db(), Table::Account, visit);
  forEachRecord<Group>(db(), Table::Group, visit);
  forEachRecord<KnownName>(db(), Table::KnownName, visit);
  forEachRecord<PeerRecord>(db(), Table::Peer, visit);
  forEachRecord<OutboxEntry>(db(), Table::Outbox, visit);
  forEachRecord<Job>(db(), Table::Job, visit);
  forEachRecord<Attempt>(db(), Table::Attempt, visit);
  forEachRecord<PastUse>(db(), Table::PastUse, visit);
  forEachRecord<ConfigEdit>(db(), Table::Edit, visit);
  forEachRecord<Reservation>(db(), Table::Reservation, visit);
  forEachRecord<JobGroup>(db(), Table::JobGroup, visit);
  forEachRecord<Retention>(db(), Table::Retention, visit);
  forEachRecord<JobSetVersion>(db(), Table::JobSet, visit);
  forEachRecord<AccessToken>(db(), Table::AccessToken, visit);
  if (auto latest = decodeIfFound<StateChanges>(database::lastOf(db(), Table::StateChanges)))
    visit(std::move(*latest));
}

EventId Store::lastEvent() const {
  const auto latest = decodeIfFound<StateChanges>(database::lastOf(db(), Table::StateChanges));
  return latest ? latest->last() : EventId();
}

void Store::scanStateChanges(EventId after,
                             const std::function<bool(StateChanges&&)>& visit) const {
  database::scan(db(), keys::stateChanges(after) + '\0',
                 keys::after(keys::begin(Table::StateChanges)),
                 [&](std::string_view /*key*/, std::string_view value) {
                   return visit(decodeRecord<StateChanges>(value));
                 });
}

void Store::scanHistory(const JobRef& after, bool recentOnly,
                        const std::function<bool(JobView&&)>& visit) const {
  const Table table = recentOnly ? Table::Recent : Table::History;
  const auto visitJob = [&](std::string_view key, std::string_view value) {
    if (!recentOnly) return visit(decodeRecord<JobView>(value));
    auto job = decodeIfFound<JobView>(database::get(db(), keys::historyOfRecent(key)));
    return !job || visit(std::move(*job));  // It may have been forgotten just now.
  };
  // A key with a NUL added is the least key after it.
  const std::string first = (recentOnly ? keys::recent(after) : keys::history(after)) + '\0';
  database::scan(db(), first, keys::after(keys::begin(table)), visitJob);
}

void Store::scanHistoryOf(const Users& users, const JobRef& after, bool recentOnly,
                          const std::function<bool(JobView&&)>& visit) const {
  UsersHistory history(db(), recentOnly ? Table::RecentOfUser : Table::HistoryOfUser);
  for (const std::string& user : users) history.add(user, after);
  while (const std::optional<std::string> key = history.takeNext()) {
    auto job = decodeIfFound<JobView>(database::get(db(), *key));
    if (job && !visit(std::move(*job))) return;  // It may have been forgotten just now.
  }
}

void Store::scanCleanups(WallTime from, const std::function<bool(CleanupTask&&)>& visit) const {
  database::scan(db(), keys::cleanupsFrom(from), keys::after(keys::begin(Table::CleanupTask)),
                 [&](std::string_view /*key*/, std::string_view value) {
                   return visit(decodeRecord<CleanupTask>(value));
                 });
}

bool Store::isRecent(const JobRef& job) const {
  return database::get(db(), keys::recent(job)).has_value();
}

std::optional<JobId> Store::findToken(const Token& token) const {
  const std::optional<std::string> id = database::get(db(), keys::token(token));
  if (!id) return std::nullopt;
  const std::optional<std::uint64_t> number = wholeNumber(*id);
  if (!number) throw StoreDamaged("the store holds a damaged number");
  return JobId{*number};
}

std::optional<StoredSubmission> Store::findSubmission(JobId id) const {
  return decodeIfFound<StoredSubmission>(database::get(db(), keys::submission(id)));
}

std::optional<StoredSubmission> Store::findSubmissionBefore(JobId id) const {
  if (!id) return std::nullopt;
  return decodeIfFound<StoredSubmission>(
      database::lastOf(db(), Table::StoredSubmission, keys::submission({id.value - 1})));
}

std::vector<std::uint32_t> Store::endedIndexes(const JobRef& job) const {
  const std::string whole = keys::history({job.origin, job.id});
  std::vector<std::uint32_t> indexes;
  database::forEach(db(), whole, [&](std::string_view key, std::string_view /*value*/) {
    indexes.push_back(keys::indexIn(key, whole));
  });
  return indexes;
}

std::vector<JobId> Store::findNamed(const JobName& name, bool asPrefix, NameScope scope,
                                    std::size_t most) const {
  const Table table = scope == NameScope::Listed ? Table::Name : Table::LatestOfName;
  const std::string prefix = keys::namesFrom(table, name, asPrefix);
  std::vector<JobId> ids;
  database::scan(db(), prefix, keys::after(prefix),
                 [&](std::string_view /*key*/, std::string_view value) {
                   ids.push_back({wholeNumber(value).value_or(0)});
                   return ids.size() < most;
                 });
  return ids;
}

std::optional<JobView> Store::findEnded(const JobRef& job) const {
  return decodeIfFound<JobView>(database::get(db(), keys::history(job)));
}

std::optional<std::string> Store::findContent(const ContentHash& hash) const {
  return database::get(db(), keys::content(hash));
}

bool Store::hasContent(const ContentHash& hash) const {
  return database::get(db(), keys::knownContent(hash)).has_value();
}

}  // namespace ferry
