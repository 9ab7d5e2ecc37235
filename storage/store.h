// A gateway's durable state, in RocksDB.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>
#include <stdexcept>

#include "schema/changes.h"

namespace rocksdb {
class DB;
class Env;
}  // namespace rocksdb

namespace ferry {

class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// This is thrown if something that was committed is missing, or cannot be read.
class StoreDamaged : public StoreError {
 public:
  using StoreError::StoreError;
};

// This is thrown if another process has the store open.
class StoreInUse : public StoreError {
 public:
  using StoreError::StoreError;
};

struct BackupOrder {
  // The path is absolute. It must not exist, unless an order with this token made it.
  std::string folder;
  Token token{};
  std::uint64_t keepFreeBytes = 0;  // This much must stay free on the store's own file system.
};

// One thread commits; any thread may read meanwhile. Every call throws StoreError on failure.
// After a failed commit its outcome is unknown, so the process must exit and open the store again.
class Store final : public Archive {
 public:
  static constexpr std::uint32_t kFormatVersion = 4;
  static constexpr std::uint32_t kOldestFormat = 3;  // The first release wrote this format.

  // Makes the store, open to its owner only, if the folder has none. Upgrades one of an older
  // format. Refuses one that another process has open, one of an unknown format, and a damaged one.
  // RocksDB writes its files through `env`, which must outlive the store; null means the real ones.
  explicit Store(const std::string& folder, rocksdb::Env* env = nullptr);
  ~Store() override;

  // Applies the changes in order, all or none, and returns once they are synced.
  void commit(std::span<const Change> changes);

  // Allocates disk space for the next MiB of commits, which then succeed even if others fill the
  // disk. Returns false if not even a quarter of that is available. Only the thread that commits
  // may call it.
  [[nodiscard]] bool reserveLog() const;

  // Copies a snapshot of the store, and returns the copy's size. The copy is private and synced,
  // and appears whole or not at all. This is slow, and a failure leaves the store usable.
  [[nodiscard]] std::uint64_t backUp(const BackupOrder& order) const;

  // Visits the live records kind by kind, in the order of the LiveRecord variant. A new store has
  // no Identity.
  void load(const std::function<void(LiveRecord&&)>& visit) const;

  // Visits ended jobs after `after`, in the order of their JobRef, until `visit` returns false.
  void scanHistory(const JobRef& after, bool recentOnly,
                   const std::function<bool(JobView&&)>& visit) const;

  // The same for the jobs of these users alone. It reads no other job.
  using Users = std::set<std::string, std::less<>>;
  void scanHistoryOf(const Users& users, const JobRef& after, bool recentOnly,
                     const std::function<bool(JobView&&)>& visit) const;

  // Visits clean-up tasks due at `from` or later, earliest first, until `visit` returns false. If
  // `from` is after the finished tasks, the scan need not step over their tombstones.
  void scanCleanups(WallTime from, const std::function<bool(CleanupTask&&)>& visit) const;

  // Visits the records that have an id above `after`, oldest first, until `visit` returns false.
  void scanStateChanges(EventId after, const std::function<bool(StateChanges&&)>& visit) const;
  [[nodiscard]] EventId lastEvent() const;

  [[nodiscard]] bool isRecent(const JobRef& job) const;

  [[nodiscard]] std::optional<JobId> findToken(const Token& token) const override;
  [[nodiscard]] std::optional<StoredSubmission> findSubmission(JobId id) const override;
  [[nodiscard]] std::optional<StoredSubmission> findSubmissionBefore(JobId id) const override;
  [[nodiscard]] std::vector<std::uint32_t> endedIndexes(const JobRef& job) const override;
  [[nodiscard]] std::vector<JobId> findNamed(const JobName& name, bool asPrefix, NameScope scope,
                                             std::size_t most) const override;
  [[nodiscard]] std::optional<JobView> findEnded(const JobRef& job) const override;
  [[nodiscard]] std::optional<std::string> findContent(const ContentHash& hash) const override;
  [[nodiscard]] bool hasContent(const ContentHash& hash) const override;

 private:
  [[nodiscard]] rocksdb::DB& db() const;
  void trimMemtable();

  struct State;  // It keeps RocksDB's headers out of this one.
  std::unique_ptr<State> state_;
};

}  // namespace ferry
