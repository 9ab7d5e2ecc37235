#include "storage/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>
#include <rocksdb/wal_filter.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "schema/bounds.h"
#include "storage/log_guard.h"
#include "storage/users_history.h"

namespace ferry::database {
namespace {

// RocksDB's own log file aborts the process when the disk is full. Failures reach us as statuses.
class SilentLog final : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*values*/) override {}
};

namespace fs = std::filesystem;
using bounds::kKiB;
using bounds::kMiB;

constexpr const char* kWatermarkFile = "/WATERMARK";
// This file exists until a new store is complete, which distinguishes a half-made store from a
// half-deleted one.
constexpr const char* kUnfinishedFile = "/UNFINISHED";

[[noreturn]] void throwDamaged(const std::string& folder, std::string_view cause) {
  throw StoreDamaged(fmt::format("cannot open the store {}: it is damaged ({})", folder, cause));
}

void checkOpened(const rocksdb::Status& status, const std::string& folder) {
  if (status.ok()) return;
  const std::string words = status.ToString();
  if (status.IsCorruption() || status.IsPathNotFound() || status.IsNotFound() ||
      status.IsNotSupported() || status.IsInvalidArgument()) {
    throwDamaged(folder, words);
  }
  // RocksDB has no status code for a lock that is held, so its message is matched.
  if (words.find("While lock file") != std::string::npos ||
      words.find("lock hold by") != std::string::npos) {
    throw StoreInUse(fmt::format(
        "cannot open the store {}: another gateway, or a `ferry` command, has it open", folder));
  }
  throw StoreError(fmt::format("cannot open the store {}: {}", folder, words));
}

// Checks that the sequence numbers in the log have no gap, since RocksDB silently skips a stretch
// of zeros.
class LogWitness final : public rocksdb::WalFilter {
 public:
  explicit LogWitness(WalProcessingOption answer) : answer_(answer) {}

  [[nodiscard]] const char* Name() const override { return "LogWitness"; }

  WalProcessingOption LogRecordFound(unsigned long long /*log*/, const std::string& /*file*/,
                                     const rocksdb::WriteBatch& batch,
                                     rocksdb::WriteBatch* /*replacement*/,
                                     bool* /*replaced*/) override {
    // A batch starts with the sequence number of its first write, in little-endian order.
    std::uint64_t number = 0;
    for (std::size_t byte = sizeof number; byte-- > 0;) {
      number = number << 8U | static_cast<unsigned char>(batch.Data().at(byte));
    }
    if (first_ == 0) first_ = next_ = number;
    gap_ |= number != next_;
    next_ = number + batch.Count();
    return answer_;
  }

  [[nodiscard]] std::uint64_t first() const { return first_; }
  [[nodiscard]] bool sawGap() const { return gap_; }

 private:
  WalProcessingOption answer_;
  std::uint64_t first_ = 0;
  std::uint64_t next_ = 0;
  bool gap_ = false;
};

Handle openReadOnly(const std::string& folder, rocksdb::WALRecoveryMode mode, LogWitness* witness) {
  rocksdb::Options reading = options();
  reading.wal_recovery_mode = mode;
  reading.env = guardedEnv();
  reading.wal_filter = witness;  // RocksDB uses it only while it opens the store.
  rocksdb::DB* opened = nullptr;
  checkOpened(rocksdb::DB::OpenForReadOnly(reading, folder, &opened), folder);
  return Handle(opened);
}

// RocksDB mistakes some damage to its manifest for an interrupted last write, and then forgets the
// newest tables.
void checkManifest(const std::string& folder) {
  LogWitness witness(rocksdb::WalFilter::WalProcessingOption::kStopReplay);
  const Handle tables =
      openReadOnly(folder, rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords, &witness);
  if (witness.first() > tables->GetLatestSequenceNumber() + 1) {
    throwDamaged(folder, "writes are missing between its tables and its log");
  }
}

bool hasFile(const std::string& folder, const std::function<bool(const fs::path&)>& wanted) {
  std::error_code error;
  const fs::directory_iterator files(folder, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw StoreError(fmt::format("cannot open the store {}: {}", folder, error.message()));
  }
  return std::any_of(begin(files), end(files),
                     [&](const auto& file) { return wanted(file.path().filename()); });
}

bool isStoreFile(const fs::path& name) {
  const bool numbered = wholeNumber(name.stem().string()).has_value();
  return name == "CURRENT" || name == "IDENTITY" || name == "WATERMARK" ||
         name.string().starts_with("MANIFEST-") || name.string().starts_with("OPTIONS-") ||
         (numbered && (name.extension() == ".sst" || name.extension() == ".log"));
}

// Returns true if the store has yet to be made. An existing store is checked for damage.
bool prepareFolder(const std::string& folder) {
  fs::create_directories(folder);
  const Lock lock(folder);
  if (fs::exists(folder + kUnfinishedFile)) return true;
  if (holdsStore(folder)) {
    openIntact(folder);
    return false;
  }
  fs::permissions(folder, fs::perms::owner_all);
  openFile(folder + kUnfinishedFile, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
  syncFolder(folder);
  syncFolder(folder + "/..");
  return true;
}

}  // namespace

// docs/internals/store.md gives the reasons for these settings.
rocksdb::Options options() {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;
  table.block_cache = rocksdb::NewLRUCache(kMiB, /*num_shard_bits=*/0);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_bgerror_resume_count = 0;
  options.allow_fallocate = false;

  options.write_buffer_size = 16 * kMiB;
  options.arena_block_size = 64 * kKiB;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.004;
  // Most tables are written in the order of their keys, so each insert starts where its table's
  // last one ended.
  options.memtable_insert_with_hint_prefix_extractor.reset(rocksdb::NewCappedPrefixTransform(1));
  options.writable_file_max_buffer_size = 128 * kKiB;
  options.compression = rocksdb::kLZ4Compression;
  options.target_file_size_base = 16 * kMiB;
  options.max_bytes_for_level_base = 16 * kMiB;
  // A compaction needs room for a copy of its tables, which must fit in the default MIN_FREE_MB.
  options.max_compaction_bytes = 64 * kMiB;
  options.level_compaction_dynamic_level_bytes = true;

  options.max_open_files = 128;
  options.table_cache_numshardbits = 0;
  options.max_file_opening_threads = 1;
  options.max_manifest_file_size = 8 * kMiB;
  options.info_log = std::make_shared<SilentLog>();
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

void check(const rocksdb::Status& status) {
  if (status.IsCorruption()) throw StoreDamaged("the store is damaged: " + status.ToString());
  if (!status.ok()) throw StoreError("the store failed: " + status.ToString());
}

std::optional<std::string> get(rocksdb::DB& db, const std::string& key) {
  std::string value;
  const rocksdb::Status status = db.Get({}, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status);
  return value;
}

void scan(rocksdb::DB& db, const std::string& first, const std::string& end, const Visitor& visit) {
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions reading;
  if (!end.empty()) reading.iterate_upper_bound = &bound;
  reading.fill_cache = false;
  const std::unique_ptr<rocksdb::Iterator> at(db.NewIterator(reading));
  for (at->Seek(first); at->Valid(); at->Next()) {
    if (!visit(at->key().ToStringView(), at->value().ToStringView())) return;
  }
  check(at->status());
}

std::optional<std::string> lastOf(rocksdb::DB& db, keys::Table table, const std::string& upTo) {
  const std::string prefix = keys::begin(table);
  const std::unique_ptr<rocksdb::Iterator> at(db.NewIterator({}));
  at->SeekForPrev(upTo.empty() ? keys::after(prefix) : upTo);
  check(at->status());
  if (!at->Valid() || !at->key().starts_with(prefix)) return std::nullopt;
  return at->value().ToString();
}

void forEach(rocksdb::DB& db, const std::string& prefix, const Consumer& visit) {
  scan(db, prefix, keys::after(prefix), [&](std::string_view key, std::string_view value) {
    visit(key, value);
    return true;
  });
}

std::optional<std::uint64_t> getNumber(rocksdb::DB& db, const std::string& key) {
  return wholeNumber(get(db, key).value_or(""));
}

std::optional<Identity> findIdentity(rocksdb::DB& db) {
  return decodeIfFound<Identity>(get(db, keys::begin(keys::Table::Identity)));
}

void syncFolder(const std::string& folder) {
  checked(::fsync(openFile(folder, O_RDONLY | O_DIRECTORY).get()), folder);
}

bool holdsStore(const std::string& folder) { return hasFile(folder, isStoreFile); }

std::optional<std::string> findForeignFile(const std::string& folder) {
  for (const auto& file : fs::directory_iterator(folder)) {
    std::string name = file.path().filename();
    const bool incidental = name == "LOCK" || name.starts_with("LOG") || name == "BACKUP" ||
                            name == "UNFINISHED" || name.ends_with(".dbtmp");
    if (!incidental && !isStoreFile(name)) return name;
  }
  return std::nullopt;
}

Lock::Lock(const std::string& folder) {
  // A write-protected backup needs no lock, since nobody can be writing to it.
  if (::access(folder.c_str(), W_OK) != 0 && (errno == EROFS || errno == EACCES)) return;
  const std::string file = folder + "/LOCK";
  checkOpened(rocksdb::Env::Default()->LockFile(file, &lock_), folder);
  // Root may have just created the lock file, in the store of a gateway that runs as someone else.
  struct stat owner{};
  if (::geteuid() == 0 && ::stat(folder.c_str(), &owner) == 0 && fs::hard_link_count(file) == 1)
    std::ignore = ::lchown(file.c_str(), owner.st_uid, owner.st_gid);
}

Lock::~Lock() {
  if (lock_ != nullptr) rocksdb::Env::Default()->UnlockFile(lock_).PermitUncheckedError();
}

Watermark::Level Watermark::read(const std::string& folder) {
  std::string writes;
  std::string id;
  std::ifstream(folder + kWatermarkFile) >> writes >> id;
  return {wholeNumber(writes).value_or(0), {wholeNumber(id).value_or(0)}};
}

Watermark::Watermark(const std::string& folder) try
    : file_(openFile(folder + kWatermarkFile, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR)) {
} catch (const std::system_error& error) {
  throw StoreError(fmt::format("cannot open the store: {}", error.what()));
}

Watermark::~Watermark() { ::fsync(file_.get()); }

void Watermark::raise(Level level) const {
  const std::string digits = fmt::format("{:020} {:020}\n", level.writes, level.lastJobId.value);
  // If this write fails the watermark lags, which is allowed.
  std::ignore = ::pwrite(file_.get(), digits.data(), digits.size(), 0);
}

void refuseUnknownFormat(rocksdb::DB& db, const std::string& folder) {
  const std::string version = get(db, keys::begin(keys::Table::Version)).value_or("");
  const auto format = wholeNumber(version);
  if (!format || (format >= Store::kOldestFormat && format <= Store::kFormatVersion)) return;
  throw StoreError(fmt::format(
      "cannot open the store {}: {} Ferry wrote it in format {}, and this one reads {} to {}",
      folder, format > Store::kFormatVersion ? "a newer" : "an unreleased", version,
      Store::kOldestFormat, Store::kFormatVersion));
}

Handle openIntact(const std::string& folder) {
  if (!hasFile(folder, [](const fs::path& name) { return name.extension() == ".log"; })) {
    throwDamaged(folder, "its log is missing");
  }
  checkManifest(folder);
  LogWitness witness(rocksdb::WalFilter::WalProcessingOption::kContinueProcessing);
  Handle db = openReadOnly(folder, options().wal_recovery_mode, &witness);
  if (witness.sawGap()) throwDamaged(folder, "writes are missing from the middle of its log");
  refuseUnknownFormat(*db, folder);
  if (const std::uint64_t made = Watermark::read(folder).writes;
      made > db->GetLatestSequenceNumber()) {
    throwDamaged(folder, fmt::format("its last {} writes cannot be read",
                                     made - db->GetLatestSequenceNumber()));
  }
  if (!getNumber(*db, keys::begin(keys::Table::Version))) {
    throwDamaged(folder, "it names no format");
  }
  return db;
}

Handle openDespiteDamage(const std::string& folder) try {
  checkManifest(folder);
  return openReadOnly(folder, rocksdb::WALRecoveryMode::kSkipAnyCorruptedRecords, nullptr);
} catch (const StoreDamaged&) {
  return nullptr;
}

Handle openForGateway(const std::string& folder, rocksdb::Env* env) try {
  rocksdb::Options writing = options();
  writing.create_if_missing = prepareFolder(folder);
  if (env != nullptr) writing.env = env;
  rocksdb::DB* opened = nullptr;
  checkOpened(rocksdb::DB::Open(writing, folder, &opened), folder);
  Handle db(opened);
  // The records of an older format are read as they are, so an upgrade only adds indexes. The
  // number is written last, so that an upgrade that is interrupted begins again.
  const std::string version = keys::begin(keys::Table::Version);
  if (writing.create_if_missing || getNumber(*db, version) != Store::kFormatVersion) {
    indexHistoryByUser(*db);
    check(db->SyncWAL());
    rocksdb::WriteOptions synced;
    synced.sync = true;
    check(db->Put(synced, version, std::to_string(Store::kFormatVersion)));
  }
  if (writing.create_if_missing) {
    fs::remove(folder + kUnfinishedFile);
    syncFolder(folder);
  }
  return db;
} catch (const std::system_error& error) {
  throw StoreError(fmt::format("cannot open the store {}: {}", folder, error.code().message()));
}

}  // namespace ferry::database
