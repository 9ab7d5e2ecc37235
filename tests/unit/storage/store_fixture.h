#pragma once

#include <gmock/gmock.h>
#include <rocksdb/db.h>

#include "storage/keys.h"
#include "storage/store.h"
#include "tests/support/temp_dir.h"

namespace ferry::test {

inline JobSpec anySpec() {
  return {.jobClass = std::make_shared<JobClass>(JobClass{.user = "ann"})};
}

inline Job jobWithId(std::uint64_t id) { return {.id = {id}, .spec = anySpec()}; }

inline AttemptKey keyOf(const std::string& origin, std::uint64_t id) {
  return {.origin = origin, .epoch = {7}, .id = {id}, .attempt = {1}};
}

inline AddHistory ended(const AttemptKey& key) {
  return {{.ref = {key.origin, key.id}, .spec = anySpec(), .lastAttempt = key}};
}

inline FinishCleanup finish(CleanupKind kind, const AttemptKey& key) {
  return {{.kind = kind, .key = key}};
}

class StoreTest : public testing::Test {
 protected:
  void commit(const std::vector<Change>& changes) { store->commit(changes); }

  void reopen() {
    store.reset();
    store = std::make_unique<Store>(folder);
  }

  template <class Record>
  [[nodiscard]] std::vector<Record> loaded() const {
    std::vector<Record> records;
    store->load([&](const LiveRecord& record) {
      if (const auto* wanted = std::get_if<Record>(&record)) records.push_back(*wanted);
    });
    return records;
  }

  [[nodiscard]] std::vector<std::uint64_t> jobIds() const {
    std::vector<std::uint64_t> ids;
    for (const Job& job : loaded<Job>()) ids.push_back(job.id.value);
    return ids;
  }

  [[nodiscard]] std::vector<JobRef> history(const JobRef& after, bool recentOnly) const {
    std::vector<JobRef> refs;
    store->scanHistory(after, recentOnly, [&](const JobView& job) {
      refs.push_back(job.ref);
      return true;
    });
    return refs;
  }

  [[nodiscard]] std::vector<JobRef> historyOf(const Store::Users& users, const JobRef& after,
                                              bool recentOnly) const {
    std::vector<JobRef> refs;
    store->scanHistoryOf(users, after, recentOnly, [&](const JobView& job) {
      refs.push_back(job.ref);
      return true;
    });
    return refs;
  }

  // The newest of the store's files that has this in its name.
  [[nodiscard]] std::string fileNamed(std::string_view part) const {
    std::string newest;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().filename().string().find(part) != std::string::npos) {
        newest = std::max(newest, entry.path().string());
      }
    }
    if (newest.empty()) throw std::runtime_error("the store has no such file");
    return newest;
  }

  void overwriteBehindItsBack(const std::string& key, const std::optional<std::string>& value) {
    store.reset();
    rocksdb::DB* opened = nullptr;
    ASSERT_TRUE(rocksdb::DB::Open({}, folder, &opened).ok());
    const std::unique_ptr<rocksdb::DB> db(opened);
    ASSERT_TRUE((value ? db->Put({}, key, *value) : db->Delete({}, key)).ok());
  }

  TempDir dir;
  std::string folder = dir / "state/store";
  std::unique_ptr<Store> store = std::make_unique<Store>(folder);
};

}  // namespace ferry::test
