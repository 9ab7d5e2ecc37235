// Checks that the records of a store agree with each other. Only storage's own sources use it.
#pragma once

#include <vector>

#include "storage/database.h"

namespace ferry {

struct Edit {
  std::string key;
  std::optional<std::string> value;  // If it is unset, the key is deleted.
};

struct Fault {
  std::string problem;
  std::string remedy;       // It describes what the edits do.
  std::vector<Edit> edits;  // They may uncover further faults.
};

// Reads every record, and returns their number. `found` is called for each fault as it is found,
// and may apply the fault's edits.
std::uint64_t audit(rocksdb::DB& db, const std::function<void(const Fault&)>& found);

// Empties a peer's outbox and forgets its numbering, so that the next handshake reconciles.
std::vector<Edit> restartNumbering(rocksdb::DB& db, PeerRecord peer);

}  // namespace ferry
