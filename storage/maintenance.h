// Work on a store that no gateway has open, or on a backup. Every call throws StoreInUse if one
// has, and another std::runtime_error if it cannot do its work. None changes the store that it
// reads.
#pragma once

#include "schema/wire/json.h"
#include "storage/store.h"

namespace ferry {

// Takes one line, without its end. A problem's text may hold any bytes.
using LineSink = std::function<void(const std::string&)>;

// As Store::backUp().
std::uint64_t backUpStore(const std::string& folder, const BackupOrder& order);

struct Verified {
  std::uint64_t records = 0;
  std::uint64_t problems = 0;
};

// Checks the files, every record, and what the records say of each other.
Verified verifyStore(const std::string& folder, const LineSink& problem);

// A JSON object for each record, in the order of their keys. Of a damaged store it gives what can
// be read, and returns false.
bool dumpStore(const std::string& folder, Commands commands, const LineSink& record,
               const LineSink& problem);

// Puts a copy of a sound backup of `cluster` in place, marked as restored. Returns where the store
// that was there is now, or nothing if there was none.
std::optional<std::string> restoreStore(const std::string& backup, const std::string& folder,
                                        const std::string& cluster);

// Puts a sound store made of all that can be read in place, marked as restored, and says what was
// lost. Returns where the damaged store is now, or nothing if it was sound and is left as it is.
std::optional<std::string> salvageStore(const std::string& folder, const std::string& cluster,
                                        const LineSink& loss);

}  // namespace ferry
