// A user's file on its way through the spool, and the note that says how much of it is there.
#pragma once

#include "cluster_adapter/spool/files.h"
#include "schema/helper.h"

namespace ferry {

// Failures throw std::exception.
class SpooledFile {
 public:
  // `folder` is an attempt's, or a kept copy.
  SpooledFile(const std::string& folder, Piece piece);

  [[nodiscard]] const std::string& path() const { return path_; }

  // The original's facts, once all of it has arrived. They outlast the file itself.
  [[nodiscard]] std::optional<FileFacts> whole() const;

  // Chunks must come in order, from offset 0. Returns the offset of the next one that is needed.
  // After the first chunk, that skips whatever an earlier transfer of the same version had synced.
  [[nodiscard]] std::uint64_t add(const StageFile& chunk, std::uint64_t floorBytes) const;

  // For a file that was put here whole, and synced.
  void noteWhole(const FileFacts& original) const;
  // Removes whatever has arrived.
  void discard(const Heartbeat& heartbeat) const;

 private:
  struct Arrival {
    FileFacts original;
    std::uint64_t synced = 0;
  };

  [[nodiscard]] std::optional<Arrival> arrival() const;
  void note(const Arrival& arrival) const;

  std::string path_;
  std::string note_;
};

}  // namespace ferry
