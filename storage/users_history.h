// The two indexes of ended jobs by user. Only storage's own sources use it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/database.h"

namespace ferry {

// Merges several users' entries in one of the indexes, in the order of their JobRef.
class UsersHistory {
 public:
  UsersHistory(rocksdb::DB& db, keys::Table table) : db_(db), table_(table) {}

  // Adds the user's jobs that come after `after`.
  void add(std::string_view user, const JobRef& after);
  // Returns the `history` key of the next job, if there is one.
  std::optional<std::string> takeNext();

 private:
  // Where the reading of one user's entries goes on.
  struct Rest {
    std::string first;
    std::string end;
    std::size_t batch = 1;
  };

  void read(Rest rest);

  rocksdb::DB& db_;
  keys::Table table_;
  // The keys that have been read and not taken. The last of a full batch has its user's Rest.
  std::multimap<std::string, std::optional<Rest>> ahead_;
};

// Makes both indexes anew from the history. A record that does not decode is left out.
void indexHistoryByUser(rocksdb::DB& db);

}  // namespace ferry
