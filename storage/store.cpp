#include "storage/store.h"

#include <fcntl.h>
#include <rocksdb/utilities/write_batch_with_index.h>

#include <cerrno>
#include <filesystem>

#include "platform/fd.h"
#include "schema/bounds.h"
#include "storage/copies.h"
#include "storage/database.h"
#include "storage/upgrade.h"

namespace ferry {
namespace {

using database::check;
using database::decodeIfFound;
using database::ifFound;
using keys::Table;

template <class Record>
Record decodeRecord(std::string_view bytes) {
  return *decodeIfFound<Record>(std::string(bytes));
}

// Turns changes into one batch. It reads through the batch, since a change may rest on an earlier
// one of the same commit.
class Writer {
 public:
  explicit Writer(rocksdb::DB& db) : db_(db) {}

  // Records that take one key and no more.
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
    put(keys::of(change.job), encode(change.job));
    put(keys::recent(change.job.ref), "");
  }

  void operator()(const DropJob& change) { drop(keys::job({change.id, change.index})); }
  void operator()(const DropAttempt& change) { drop(keys::attempt(change.key)); }
  void operator()(const DropOutboxEntry& change) {
    drop(keys::outbox(change.peer, change.sequence));
  }
  void operator()(const DropRetention& change) { drop(keys::retention(change.hash)); }
  void operator()(const DropEdit& change) { drop(keys::edit(change.number)); }
  void operator()(const DropReservation& change) { drop(keys::reservation(change.id)); }
  void operator()(const DropHistory& change) {
    drop(keys::history(change.job));
    drop(keys::recent(change.job));
  }
  void operator()(const DropContent& change) {
    drop(keys::content(change.hash));
    drop(keys::knownContent(change.hash));
  }
  void operator()(const FinishCleanup& change) {
    const CleanupTask& cleanup = change.cleanup;
    drop(keys::cleanup(cleanup));
    if (change.putOff ||
        (cleanup.kind != CleanupKind::Unlist && cleanup.kind != CleanupKind::Forget))
      return;
    const auto ended = decodeIfFound<JobView>(get(keys::history(cleanup.key.job())));
    // The job may have run again since, and then it has later clean-up tasks of its own.
    if (!ended || ended->lastAttempt.attempt != cleanup.key.attempt ||
        ended->lastAttempt.epoch != cleanup.key.epoch)
      return;
    const bool forgets = cleanup.kind == CleanupKind::Forget;
    drop(keys::recent(ended->ref));
    if (forgets) drop(keys::history(ended->ref));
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
    check(db_.Write(synced, batch_.GetWriteBatch()));
  }

 private:
  void put(const std::string& key, std::string_view value) { check(batch_.Put(key, value)); }
  void drop(const std::string& key) { check(batch_.Delete(key)); }

  std::optional<std::string> get(const std::string& key) {
    std::string value;
    const rocksdb::Status status = batch_.GetFromBatchAndDB(&db_, {}, key, &value);
    return ifFound(status, std::move(value));
  }

  JobId latestOf(const JobName& name) {
    return {database::parseNumber(get(keys::latestOfName(name)).value_or("")).value_or(0)};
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
  rocksdb::WriteBatchWithIndex batch_{rocksdb::BytewiseComparator(), 0, /*overwrite_key=*/true};
};

}  // namespace

class Store::Database {
 public:
  Database(const std::string& folder, rocksdb::Env* env)
      : db_(database::openForGateway(folder, env)),
        watermark_(folder),
        lastJobId_(database::Watermark::read(folder).lastJobId) {
    database::upgrade(*db_);
  }

  [[nodiscard]] rocksdb::DB& db() const { return *db_; }

  void commit(std::span<const Change> changes) {
    Writer writer(*db_);
    for (const Change& change : changes) {
      std::visit(writer, change);
      if (const auto* identity = std::get_if<Identity>(&change)) lastJobId_ = identity->lastJobId;
    }
    writer.commit();
    watermark_.raise({db_->GetLatestSequenceNumber(), lastJobId_});
    trimMemtable();
  }

  // RocksDB's own preallocation would take as much as a whole memtable for each log.
  [[nodiscard]] bool reserveLog() const {
    std::unique_ptr<rocksdb::LogFile> log;
    if (!db_->GetCurrentWalFile(&log).ok()) return true;
    const Fd file(::open((db_->GetName() + log->PathName()).c_str(), O_WRONLY | O_CLOEXEC));
    const auto end = static_cast<off_t>(log->SizeFileBytes());
    const auto allocates = [&](off_t bytes) {
      return ::fallocate(file.get(), FALLOC_FL_KEEP_SIZE, end, bytes) == 0 ||
             (errno != ENOSPC && errno != EDQUOT);
    };
    return allocates(bounds::kMiB) || allocates(bounds::kMiB / 4);
  }

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const {
    return database::get(*db_, key);
  }

  // From `first` to the end of its table.
  void scan(Table table, const std::string& first, const database::Visitor& visit) const {
    database::scan(*db_, first, keys::end(table), visit);
  }

  // Those whose keys begin with `prefix`.
  void scanUnder(Table table, const std::string& prefix, const database::Visitor& visit) const {
    scan(table, prefix, [&](std::string_view key, std::string_view value) {
      return key.starts_with(prefix) && visit(key, value);
    });
  }

  template <class Record>
  void load(Table table, const std::function<void(LiveRecord&&)>& visit) const {
    scan(table, keys::begin(table), [&](std::string_view /*key*/, std::string_view value) {
      visit(decodeRecord<Record>(value));
      return true;
    });
  }

 private:
  // Only a burst is worth a large memtable, in which most of the outbox never reaches a table.
  void trimMemtable() {
    const auto now = std::chrono::steady_clock::now();
    if (now < nextTrim_) return;
    nextTrim_ = now + Seconds(1);
    std::uint64_t bytes = 0;
    db_->GetIntProperty(rocksdb::DB::Properties::kCurSizeActiveMemTable, &bytes);
    if (bytes < 768 * bounds::kKiB) return;
    // A flush that fails ends the gateway, so on a disk that is nearly full it is put off.
    std::error_code unknown;
    const std::filesystem::space_info disk = std::filesystem::space(db_->GetName(), unknown);
    if (disk.capacity > 0 && disk.available < bytes + 16 * bounds::kMiB) return;
    rocksdb::FlushOptions inBackground;
    inBackground.wait = false;
    inBackground.allow_write_stall = true;
    check(db_->Flush(inBackground));
  }

  database::Handle db_;
  database::Watermark watermark_;
  JobId lastJobId_;
  std::chrono::steady_clock::time_point nextTrim_;
};

Store::Store(const std::string& folder, rocksdb::Env* env)
    : database_(std::make_unique<Database>(folder, env)) {}

Store::~Store() = default;

void Store::commit(std::span<const Change> changes) {
  if (!changes.empty()) database_->commit(changes);
}

bool Store::reserveLog() const { return database_->reserveLog(); }

std::uint64_t Store::backUp(const BackupOrder& order) const {
  return writeBackup(database_->db(), order);
}

void Store::load(const std::function<void(LiveRecord&&)>& visit) const {
  database_->load<Identity>(Table::Identity, visit);
  database_->load<Account>(Table::Account, visit);
  database_->load<Group>(Table::Group, visit);
  database_->load<PeerRecord>(Table::Peer, visit);
  database_->load<OutboxEntry>(Table::Outbox, visit);
  database_->load<Job>(Table::Job, visit);
  database_->load<Attempt>(Table::Attempt, visit);
  database_->load<PastUse>(Table::PastUse, visit);
  database_->load<ConfigEdit>(Table::Edit, visit);
  database_->load<Reservation>(Table::Reservation, visit);
  database_->load<Retention>(Table::Retention, visit);
}

void Store::scanHistory(const JobRef& after, bool recentOnly,
                        const std::function<bool(JobView&&)>& visit) const {
  // A key with a NUL added is the least key after it.
  if (!recentOnly) {
    database_->scan(Table::History, keys::history(after) + '\0',
                    [&](std::string_view /*key*/, std::string_view value) {
                      return visit(decodeRecord<JobView>(value));
                    });
    return;
  }
  database_->scan(Table::Recent, keys::recent(after) + '\0',
                  [&](std::string_view key, std::string_view /*value*/) {
                    auto job = decodeIfFound<JobView>(database_->get(keys::historyOfRecent(key)));
                    return !job || visit(std::move(*job));  // It may have been forgotten just now.
                  });
}

void Store::scanCleanups(WallTime from, const std::function<bool(CleanupTask&&)>& visit) const {
  database_->scan(Table::CleanupTask, keys::cleanupsFrom(from),
                  [&](std::string_view /*key*/, std::string_view value) {
                    return visit(decodeRecord<CleanupTask>(value));
                  });
}

bool Store::isRecent(const JobRef& job) const {
  return database_->get(keys::recent(job)).has_value();
}

std::optional<JobId> Store::findToken(const Token& token) const {
  const std::optional<std::string> id = database_->get(keys::token(token));
  if (!id) return std::nullopt;
  const std::optional<std::uint64_t> number = database::parseNumber(*id);
  if (!number) throw StoreDamaged("the store holds a damaged number");
  return JobId{*number};
}

std::optional<StoredSubmission> Store::findSubmission(JobId id) const {
  return decodeIfFound<StoredSubmission>(database_->get(keys::submission(id)));
}

std::vector<std::uint32_t> Store::endedIndexes(const JobRef& job) const {
  const std::string whole = keys::history({job.origin, job.id});
  std::vector<std::uint32_t> indexes;
  database_->scanUnder(Table::History, whole,
                       [&](std::string_view key, std::string_view /*value*/) {
                         indexes.push_back(keys::indexIn(key, whole));
                         return true;
                       });
  return indexes;
}

std::vector<JobId> Store::findNamed(const JobName& name, bool asPrefix, std::size_t most) const {
  std::vector<JobId> ids;
  for (const Table table : {Table::Name, Table::LatestOfName}) {
    if (!ids.empty()) break;
    database_->scanUnder(table, keys::namesFrom(table, name, asPrefix),
                         [&](std::string_view /*key*/, std::string_view value) {
                           ids.push_back({database::parseNumber(value).value_or(0)});
                           return ids.size() < most;
                         });
  }
  return ids;
}

std::optional<JobView> Store::findEnded(const JobRef& job) const {
  return decodeIfFound<JobView>(database_->get(keys::history(job)));
}

std::optional<std::string> Store::findContent(const ContentHash& hash) const {
  return database_->get(keys::content(hash));
}

bool Store::hasContent(const ContentHash& hash) const {
  return database_->get(keys::knownContent(hash)).has_value();
}

}  // namespace ferry
