// What a peer's cache holds of this cluster's datasets, as the peer last told it.
#pragma once

#include <map>

#include "schema/peer.h"

namespace ferry {

class PeerCache {
 public:
  // The contents are untrusted.
  void update(CacheContents contents);

  // Null if it holds nothing of that dataset.
  [[nodiscard]] const CachedDataset* find(const std::string& user, std::uint64_t id) const;
  // 0: not known.
  [[nodiscard]] std::uint64_t bytesPerSecond() const { return bytesPerSecond_; }

  // How long the job's data would take to get there, in steps of doubling time. It is 0 for a time
  // too short to matter, and coarse so that the other preferences decide between similar times.
  [[nodiscard]] std::uint8_t delayStep(const JobClass& jobClass) const;

 private:
  std::map<std::pair<std::string, std::uint64_t>, CachedDataset> datasets_;
  std::uint64_t bytesPerSecond_ = 0;
};

}  // namespace ferry
