// Works on a backup, or on a store that no gateway has open. Every call throws StoreInUse if a
// gateway has it open, and another std::runtime_error if it cannot do its work. None changes the
// store that it reads.
#pragma once

#include "schema/wire/json.h"
#include "storage/store.h"

namespace ferry {

// A sink takes one line, without its newline. A problem's text may hold any bytes.
using LineSink = std::function<void(const std::string&)>;

// Makes the same copy as Store::backUp().
std::uint64_t backUpStore(const std::string& folder, const BackupOrder& order);

struct Verified {
  std::uint64_t records = 0;
  std::uint64_t problems = 0;
};

// Checks the files, every record, and that the records agree with each other.
Verified verifyStore(const std::string& folder, const LineSink& problem);

// Gives `record` a JSON object for each record, in the order of their keys. If the store is
// damaged, it gives what can be read and returns false.
bool dumpStore(const std::string& folder, Commands commands, const LineSink& record,
               const LineSink& problem);

// Replaces the store with a copy of the backup, marked as restored. The backup must be undamaged
// and belong to `cluster`. Returns the folder to which the old store was moved, or nullopt if there
// was none.
std::optional<std::string> restoreStore(const std::string& backup, const std::string& folder,
                                        const std::string& cluster);

// Replaces a damaged store with a consistent one made of all that can be read, marked as restored,
// and tells `loss` what was lost. Returns the folder to which the damaged store was moved, or
// nullopt if the store was undamaged and has been left alone.
std::optional<std::string> salvageStore(const std::string& folder, const std::string& cluster,
                                        const LineSink& loss);

}  // namespace ferry
