#include "cluster_adapter/cache/cache_trim.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "cluster_adapter/cache/block_cache.h"
#include "cluster_adapter/cache/dataset_record.h"
#include "cluster_adapter/cache/working_copy.h"
#include "cluster_adapter/spool/spool_room.h"
#include "platform/host.h"

namespace ferry {
namespace {

// An idle copy can be made again from the packs without the link. So it counts as this much older,
// and goes before the packs that were used with it.
constexpr Millis kCopyHandicap = std::chrono::hours(1);
// A listing that has a successor, or that is quickly made again, is kept only for its transfers.
constexpr Millis kSpareListingTime = std::chrono::minutes(10);
constexpr std::uint64_t kQuickListingBytes = 4 * bounds::kKiB;
constexpr std::size_t kMostAges = 1000;
constexpr std::size_t kMostDatasets = 256;

WallTime usedOf(const FileStatus& status) {
  return WallTime(std::chrono::floor<Millis>(status.modified));
}

std::optional<FileStatus> statusOfEntry(const std::string& path) {
  return freshStatus(AT_FDCWD, path, AtLink::Keep);
}

class CacheTrim {
 public:
  CacheTrim(const TrimCache& request, const Heartbeat& heartbeat)
      : usedUntil_(request.usedUntil),
        needed_(request.needed.begin(), request.needed.end()),
        heartbeat_(heartbeat) {}

  void trim(const CacheFolder& folder) {
    trimCopies(folder);
    trimListings(folder);
    describeDatasets(folder, trimPacks(folder));
  }

  CacheInventory finish() {
    std::ranges::sort(ages_, {}, &CacheAge::used);
    const std::size_t perAge = ages_.size() / kMostAges + 1;
    for (std::size_t at = 0; at < ages_.size(); ++at) {
      if (at % perAge == 0) inventory_.ages.emplace_back();
      inventory_.ages.back() = {ages_[at].used, inventory_.ages.back().bytes + ages_[at].bytes};
    }
    std::ranges::sort(inventory_.datasets, std::greater(),
                      [](const ScopedDataset& one) { return one.dataset.used; });
    inventory_.datasets.resize(std::min(inventory_.datasets.size(), kMostDatasets));
    return std::move(inventory_);
  }

 private:
  // Counts the entry if it stays.
  bool stays(CacheAge entry) {
    heartbeat_();
    entry.used = std::max(entry.used, WallTime(Millis(1)));
    if (entry.used <= usedUntil_) return false;
    inventory_.bytes += entry.bytes;
    ages_.push_back(entry);
    return true;
  }

  // A copy is renamed first, so that no job takes it while it is removed.
  void trimCopies(const CacheFolder& folder) {
    const std::string doomed = pathIn(folder.root, "old-copy");
    removeTree(doomed, heartbeat_);
    for (const std::string& name : namesIn(folder.copies())) {
      const std::string path = pathIn(folder.copies(), name);
      const WorkingCopy copy(path);
      if (!stays({copy.taken() - kCopyHandicap, copy.bytes()}) &&
          std::rename(path.c_str(), doomed.c_str()) == 0)
        removeTree(doomed, heartbeat_);
    }
  }

  void trimListings(const CacheFolder& folder) {
    for (const std::string& name : namesIn(folder.listings())) {
      const std::string path = pathIn(folder.listings(), name);
      const std::optional<FileStatus> status = statusOfEntry(path);
      if (!status || S_ISLNK(status->mode)) continue;
      const std::string note = pathIn(folder.listings(), name.substr(0, name.find('.')));
      const bool isLatest = readNote(note) == name;
      const bool isSpare = (!isLatest || status->bytes < kQuickListingBytes) &&
                           usedOf(*status) + kSpareListingTime < wallNow();
      if (!isSpare && stays({usedOf(*status), status->bytes})) continue;
      if (isLatest) ::unlink(note.c_str());
      removeTree(path, heartbeat_);
    }
  }

  // Returns those that stay.
  std::set<PackId> trimPacks(const CacheFolder& folder) {
    std::set<PackId> left;
    for (const std::string& name : namesIn(folder.packs())) {
      const PackId pack{numberOfName(name)};
      const std::optional<FileStatus> data = pack ? statusOfEntry(folder.pack(pack)) : std::nullopt;
      if (!data) continue;
      const std::uint64_t bytes =
          data->bytes +
          statusOfEntry(folder.pack(pack).append(kIndexEnd)).value_or(FileStatus()).bytes;
      if (needed_.contains(pack)) inventory_.bytes += bytes;
      if (needed_.contains(pack) || stays({usedOf(*data), bytes})) {
        left.insert(pack);
      } else {
        removePack(folder, pack);
      }
    }
    return left;
  }

  void describeDatasets(const CacheFolder& folder, const std::set<PackId>& packs) {
    for (const std::string& name : namesIn(folder.datasets())) {
      const std::string path = pathIn(folder.datasets(), name);
      const std::optional<FileStatus> status = statusOfEntry(path);
      if (!status || (numberOfName(name) == 0 && usedOf(*status) + kSpareListingTime > wallNow()))
        continue;
      const DatasetRecord record = DatasetRecord::load(path).value_or(DatasetRecord());
      CachedDataset dataset{record.scope.user, numberOfName(name), 0, usedOf(*status)};
      for (const auto& [pack, bytes] : record.bytesByPack) {
        if (packs.contains(pack)) dataset.bytes += bytes;
      }
      if (dataset.bytes > 0 && dataset.id != 0) {
        inventory_.datasets.push_back({record.scope.origin, std::move(dataset)});
      } else {
        ::unlink(path.c_str());
      }
    }
  }

  WallTime usedUntil_;
  std::set<PackId> needed_;
  const Heartbeat& heartbeat_;
  std::vector<CacheAge> ages_;
  CacheInventory inventory_;
};

}  // namespace

CacheInventory trimCache(const UserSpool& spool, std::uint64_t floorBytes, const TrimCache& request,
                         const Heartbeat& heartbeat) {
  CacheTrim trim(request, heartbeat);
  for (const std::string& name : namesIn(spool.cache())) trim.trim({pathIn(spool.cache(), name)});
  CacheInventory inventory = trim.finish();
  // The cache gives way well before jobs must.
  constexpr std::uint64_t kFloorsKeptFree = 4;
  const std::uint64_t wanted = kFloorsKeptFree * floorBytes;
  if (const std::optional<FreeRoom> room = freeRoomAt(spool.root))
    inventory.lackingBytes = wanted - std::min(wanted, room->bytes);
  return inventory;
}

}  // namespace ferry
