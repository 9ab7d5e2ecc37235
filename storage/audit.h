// What must hold between the records of a store. For this folder's sources only.
#pragma once

#include <vector>

#include "storage/database.h"

namespace ferry {

struct Edit {
  std::string key;
  std::optional<std::string> value;  // Absent: drop the key.
};

struct Fault {
  std::string problem;
  std::string remedy;       // What the edits do.
  std::vector<Edit> edits;  // They may uncover further faults.
};

// Reads every record. Faults are told as they are found, and `found` may make their edits.
// Returns the number of records.
std::uint64_t audit(rocksdb::DB& db, const std::function<void(const Fault&)>& found);

// Empties a peer's outbox and forgets its numbering, so that the next handshake reconciles.
std::vector<Edit> restartNumbering(rocksdb::DB& db, PeerRecord peer);

}  // namespace ferry
