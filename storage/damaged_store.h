// Reads what is left of a damaged store. Only storage's own sources use it.
#pragma once

#include "storage/copies.h"
#include "storage/maintenance.h"

namespace ferry {

class DamagedStore {
 public:
  // The caller must have locked the folder, which is not changed. A temporary copy may be made
  // beside it.
  explicit DamagedStore(const std::string& folder);

  // Returns how many writes are known to be missing from the end of the log.
  [[nodiscard]] std::uint64_t lostWrites() const;

  // Visits every record that can be read, and calls `gap` for each range that cannot.
  void scan(const database::Consumer& visit, const LineSink& gap) const;

 private:
  // Visits the log's records in [first, end), which a damaged table hides from ordinary reads.
  void scanLog(const std::string& first, const std::optional<std::string>& end,
               const database::Consumer& visit) const;

  std::uint64_t watermark_;
  std::optional<SideFolder> copy_;
  database::Handle db_;
  std::vector<std::string> leftOut_;  // These are the tables that the repair dropped.
};

}  // namespace ferry
