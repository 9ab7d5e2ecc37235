#include "storage/store.h"

#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/write_batch_with_index.h>

#include <charconv>
#include <filesystem>

#include "schema/bounds.h"
#include "schema/codec.h"
#include "storage/keys.h"

namespace ferry {
namespace {

using bounds::kKiB;
using bounds::kMiB;
using keys::Table;

// docs/store.md gives the reasons.
rocksdb::Options databaseOptions() {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.block_cache = rocksdb::NewLRUCache(kMiB, /*num_shard_bits=*/0);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.create_if_missing = true;
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_bgerror_resume_count = 0;
  options.allow_fallocate = false;

  options.write_buffer_size = 2 * kMiB;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  options.writable_file_max_buffer_size = 128 * kKiB;
  options.compression = rocksdb::kLZ4Compression;
  options.target_file_size_base = 16 * kMiB;
  options.max_bytes_for_level_base = 16 * kMiB;
  options.level_compaction_dynamic_level_bytes = true;

  options.max_open_files = 128;
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = 8 * kMiB;
  options.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
  options.max_log_file_size = kMiB;
  options.keep_log_file_num = 3;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

void check(const rocksdb::Status& status) {
  if (!status.ok()) throw StoreError("the store failed: " + status.ToString());
}

std::optional<std::string> ifFound(const rocksdb::Status& status, std::string&& value) {
  if (status.IsNotFound()) return std::nullopt;
  check(status);
  return std::move(value);
}

template <class Record>
Record decodeRecord(std::string_view bytes) {
  try {
    return decode<Record>(bytes);
  } catch (const DecodeError& error) {
    throw StoreError(fmt::format("the store holds a damaged record: {}", error.what()));
  }
}

template <class Record>
std::optional<Record> decodeIfFound(const std::optional<std::string>& bytes) {
  if (!bytes) return std::nullopt;
  return decodeRecord<Record>(*bytes);
}

std::uint64_t decodeNumber(std::string_view digits) {
  std::uint64_t number = 0;
  const char* const end = std::to_address(digits.end());
  const auto [stop, error] = std::from_chars(std::to_address(digits.begin()), end, number);
  if (error != std::errc() || stop != end) throw StoreError("the store holds a damaged number");
  return number;
}

// Turns changes into one batch. It reads through the batch, since a change may rest on an earlier
// one of the same commit.
class Writer {
 public:
  explicit Writer(rocksdb::DB& db) : db_(db) {}

  void operator()(const Identity& record) { put(keys::begin(Table::Identity), encode(record)); }
  void operator()(const Account& record) { put(keys::account(record.name), encode(record)); }
  void operator()(const Group& record) { put(keys::group(record), encode(record)); }
  void operator()(const PeerRecord& record) { put(keys::peer(record.cluster), encode(record)); }
  void operator()(const Job& record) { put(keys::job(record.id), encode(record)); }
  void operator()(const Attempt& record) { put(keys::attempt(record.key), encode(record)); }
  void operator()(const Chore& record) { put(keys::chore(record), encode(record)); }
  void operator()(const Retention& record) { put(keys::retention(record.hash), encode(record)); }
  void operator()(const OutboxEntry& record) {
    put(keys::outbox(record.peer, record.sequence), encode(record));
  }
  void operator()(const Submission& record) {
    put(keys::submission(record.id), encode(record));
    put(keys::token(record.token), std::to_string(record.id.value));
  }
  void operator()(const Content& record) {
    put(keys::content(record.hash), record.bytes);
    put(keys::knownContent(record.hash), "");
  }
  void operator()(const AddHistory& change) {
    put(keys::history(change.job.ref), encode(change.job));
    put(keys::recent(change.job.ref), "");
  }

  void operator()(const DropJob& change) { drop(keys::job(change.id)); }
  void operator()(const DropAttempt& change) { drop(keys::attempt(change.key)); }
  void operator()(const DropOutboxEntry& change) {
    drop(keys::outbox(change.peer, change.sequence));
  }
  void operator()(const DropRetention& change) { drop(keys::retention(change.hash)); }
  void operator()(const DropHistory& change) {
    drop(keys::history(change.job));
    drop(keys::recent(change.job));
  }
  void operator()(const DropContent& change) {
    drop(keys::content(change.hash));
    drop(keys::knownContent(change.hash));
  }
  void operator()(const FinishChore& change) {
    const Chore& chore = change.chore;
    drop(keys::chore(chore));
    if (chore.kind != ChoreKind::Unlist && chore.kind != ChoreKind::Forget) return;
    if (isSuperseded(chore.key)) return;
    const JobRef job{chore.key.origin, chore.key.id};
    drop(keys::recent(job));
    if (chore.kind == ChoreKind::Forget) forget(job);
  }

  void put(const std::string& key, std::string_view value) { check(batch_.Put(key, value)); }

  void commit() {
    rocksdb::WriteOptions synced;
    synced.sync = true;
    check(db_.Write(synced, batch_.GetWriteBatch()));
  }

 private:
  void drop(const std::string& key) { check(batch_.Delete(key)); }

  std::optional<std::string> get(const std::string& key) {
    std::string value;
    const rocksdb::Status status = batch_.GetFromBatchAndDB(&db_, {}, key, &value);
    return ifFound(status, std::move(value));
  }

  // The job may have run again since, and then it has later chores of its own.
  bool isSuperseded(const AttemptKey& key) {
    const auto entry = decodeIfFound<JobView>(get(keys::history({key.origin, key.id})));
    return !entry || entry->lastAttempt.attempt != key.attempt ||
           entry->lastAttempt.epoch != key.epoch;
  }

  void forget(const JobRef& job) {
    drop(keys::history(job));
    if (!job.origin.empty()) return;
    if (const auto submission = decodeIfFound<Submission>(get(keys::submission(job.id)))) {
      drop(keys::token(submission->token));
      drop(keys::submission(job.id));
    }
  }

  rocksdb::DB& db_;
  rocksdb::WriteBatchWithIndex batch_{rocksdb::BytewiseComparator(), 0, /*overwrite_key=*/true};
};

void makePrivateFolder(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error && std::filesystem::is_empty(folder, error)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  }
  if (error) throw StoreError(fmt::format("cannot open the store {}: {}", folder, error.message()));
}

std::string_view explainFailedOpen(const rocksdb::Status& status) {
  if (status.IsCorruption()) return "it is damaged";
  // RocksDB has no code for this, only words.
  const std::string words = status.ToString();
  const bool locked = words.find("While lock file") != std::string::npos ||
                      words.find("lock hold by") != std::string::npos;
  return locked ? "another gateway has it open" : "RocksDB failed";
}

}  // namespace

class Store::Database {
 public:
  using Visitor = std::function<bool(std::string_view key, std::string_view value)>;

  Database(const std::string& folder, rocksdb::Env* env) {
    makePrivateFolder(folder);
    rocksdb::Options options = databaseOptions();
    if (env != nullptr) options.env = env;
    rocksdb::DB* opened = nullptr;
    const rocksdb::Status status = rocksdb::DB::Open(options, folder, &opened);
    db_.reset(opened);
    if (!status.ok()) {
      throw StoreError(fmt::format("cannot open the store {}: {} ({})", folder,
                                   explainFailedOpen(status), status.ToString()));
    }
  }

  [[nodiscard]] Writer writer() { return Writer(*db_); }

  [[nodiscard]] std::optional<std::string> get(const std::string& key) const {
    std::string value;
    const rocksdb::Status status = db_->Get({}, key, &value);
    return ifFound(status, std::move(value));
  }

  // From `first` to the end of its table, as it all was at one moment.
  void scan(Table table, const std::string& first, const Visitor& visit) const {
    const std::string end = keys::end(table);
    const rocksdb::Slice bound(end);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &bound;
    options.fill_cache = false;
    const std::unique_ptr<rocksdb::Iterator> at(db_->NewIterator(options));
    for (at->Seek(first); at->Valid(); at->Next()) {
      if (!visit(at->key().ToStringView(), at->value().ToStringView())) return;
    }
    check(at->status());
  }

  template <class Record>
  void load(Table table, const std::function<void(LiveRecord&&)>& visit) const {
    scan(table, keys::begin(table), [&](std::string_view /*key*/, std::string_view value) {
      visit(decodeRecord<Record>(value));
      return true;
    });
  }

 private:
  std::unique_ptr<rocksdb::DB> db_;
};

Store::Store(const std::string& folder, rocksdb::Env* env)
    : database_(std::make_unique<Database>(folder, env)) {
  const std::string key = keys::begin(Table::Version);
  const std::optional<std::string> version = database_->get(key);
  if (!version) {
    Writer writer = database_->writer();
    writer.put(key, std::to_string(kFormatVersion));
    writer.commit();
  } else if (decodeNumber(*version) > kFormatVersion) {
    throw StoreError(fmt::format(
        "cannot open the store {}: a newer Ferry wrote it in format {}, and this one reads {}",
        folder, *version, kFormatVersion));
  }
}

Store::~Store() = default;

void Store::commit(std::span<const Change> changes) {
  if (changes.empty()) return;
  Writer writer = database_->writer();
  for (const Change& change : changes) std::visit(writer, change);
  writer.commit();
}

void Store::load(const std::function<void(LiveRecord&&)>& visit) const {
  database_->load<Identity>(Table::Identity, visit);
  database_->load<Account>(Table::Account, visit);
  database_->load<Group>(Table::Group, visit);
  database_->load<PeerRecord>(Table::Peer, visit);
  database_->load<OutboxEntry>(Table::Outbox, visit);
  database_->load<Job>(Table::Job, visit);
  database_->load<Attempt>(Table::Attempt, visit);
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

void Store::scanChores(WallTime from, const std::function<bool(Chore&&)>& visit) const {
  database_->scan(Table::Chore, keys::choresFrom(from),
                  [&](std::string_view /*key*/, std::string_view value) {
                    return visit(decodeRecord<Chore>(value));
                  });
}

bool Store::isRecent(const JobRef& job) const {
  return database_->get(keys::recent(job)).has_value();
}

std::optional<JobId> Store::findToken(const Token& token) const {
  const std::optional<std::string> id = database_->get(keys::token(token));
  if (!id) return std::nullopt;
  return JobId{decodeNumber(*id)};
}

std::optional<JobDetails> Store::findDetails(JobId id) const {
  auto submission = decodeIfFound<Submission>(database_->get(keys::submission(id)));
  if (!submission) return std::nullopt;
  return std::move(submission->details);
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
