// Reads what is left of a damaged store. For this folder's sources only.
#pragma once

#include "storage/copies.h"
#include "storage/maintenance.h"

namespace ferry {

class DamagedStore {
 public:
  // The folder must be locked, and stays as it is. It may be copied for a while.
  explicit DamagedStore(const std::string& folder);

  // How many writes are known to be missing from the end of the log.
  [[nodiscard]] std::uint64_t lostWrites() const;

  // Visits every record that can be read, and tells `gap` of each stretch that cannot.
  void scan(const database::Consumer& visit, const LineSink& gap) const;

 private:
  // What the log has of the keys in [first, end), which a damaged table hides from other reads.
  void scanLog(const std::string& first, const std::optional<std::string>& end,
               const database::Consumer& visit) const;

  std::uint64_t watermark_;
  std::optional<SideFolder> copy_;
  database::Handle db_;
  std::vector<std::string> leftOut_;  // Tables.
};

}  // namespace ferry
