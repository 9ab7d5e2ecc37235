#include "gateway/policy/placement/peer_cache.h"

#include <bit>

#include "schema/bounds.h"

namespace ferry {

void PeerCache::update(CacheContents contents) {
  bytesPerSecond_ = contents.bytesPerSecond;
  datasets_.clear();
  contents.datasets.resize(std::min(contents.datasets.size(), bounds::kCachedDatasets));
  for (const CachedDataset& dataset : contents.datasets) {
    if (dataset.user.size() <= bounds::kNameBytes)
      datasets_.try_emplace({dataset.user, dataset.id}, dataset);
  }
}

const CachedDataset* PeerCache::find(const std::string& user, std::uint64_t id) const {
  const auto found = datasets_.find({user, id});
  return found == datasets_.end() ? nullptr : &found->second;
}

std::uint8_t PeerCache::delayStep(const JobClass& jobClass) const {
  constexpr std::uint64_t kAssumedBytesPerSecond = 100 * bounds::kMiB;
  constexpr std::uint64_t kStepsPerSecond = 10;
  const std::uint64_t speed = bytesPerSecond_ == 0 ? kAssumedBytesPerSecond : bytesPerSecond_;
  std::uint64_t missing = 0;
  for (const Dataset& dataset : jobClass.folders->datasets) {
    const CachedDataset* held = find(jobClass.user, dataset.id);
    missing += dataset.bytes - std::min(dataset.bytes, held == nullptr ? 0 : held->bytes);
  }
  return static_cast<std::uint8_t>(std::bit_width(missing / (speed / kStepsPerSecond + 1)));
}

}  // namespace ferry
