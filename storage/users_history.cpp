#include "storage/users_history.h"

#include <rocksdb/write_batch.h>

#include <algorithm>
#include <utility>

#include "schema/bounds.h"

namespace ferry {

void UsersHistory::add(std::string_view user, const JobRef& after) {
  // A key with a NUL added is the least key after it.
  read({keys::endedOf(table_, user, after) + '\0', keys::after(keys::endedOf(table_, user))});
}

// A user's batches grow as they are used up, so that a listing of many users reads little ahead,
// and a listing of one seldom seeks.
void UsersHistory::read(Rest rest) {
  constexpr std::size_t kLargestBatch = 512;
  std::size_t count = 0;
  database::scan(db_, rest.first, rest.end, [&](std::string_view key, std::string_view /*value*/) {
    const auto entry = ahead_.emplace(keys::historyOfUsers(key), std::nullopt);
    if (++count < rest.batch) return true;
    entry->second = Rest{std::string(key) + '\0', rest.end, std::min(2 * count, kLargestBatch)};
    return false;
  });
}

std::optional<std::string> UsersHistory::takeNext() {
  if (ahead_.empty()) return std::nullopt;
  auto next = ahead_.extract(ahead_.begin());
  if (std::optional<Rest>& rest = next.mapped()) read(std::move(*rest));
  return std::move(next.key());
}

void indexHistoryByUser(rocksdb::DB& db) {
  using database::check;
  using keys::Table;
  rocksdb::WriteBatch batch;
  const auto write = [&] {
    check(db.Write({}, &batch));
    batch.Clear();
  };
  const auto writeIfLarge = [&] {
    if (batch.GetDataSize() >= bounds::kMiB) write();
  };
  for (const Table table : {Table::HistoryOfUser, Table::RecentOfUser}) {
    database::forEach(db, keys::begin(table), [&](std::string_view key, std::string_view) {
      check(batch.Delete(key));
      writeIfLarge();
    });
  }
  database::forEach(db, keys::begin(Table::History), [&](std::string_view, std::string_view value) {
    JobView job;
    try {
      job = decode<JobView>(value);
    } catch (const DecodeError&) {
      return;
    }
    check(batch.Put(keys::endedOf(Table::HistoryOfUser, job), ""));
    if (database::get(db, keys::recent(job.ref)))
      check(batch.Put(keys::endedOf(Table::RecentOfUser, job), ""));
    writeIfLarge();
  });
  if (batch.Count() > 0) write();
}

}  // namespace ferry
