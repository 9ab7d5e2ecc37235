#include "gateway/daemon/transfers/cache_keeper.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "schema/wire/codec.h"

namespace ferry {
namespace {

// The pause lets many changes share one inventory.
constexpr Millis kBetweenInventories = Seconds(1);

}  // namespace

CacheKeeper::CacheKeeper(EventLoop& loop, ClockedCore& core, ClusterDriver& driver,
                         const Config& config)
    : core_(core),
      driver_(driver),
      cluster_(config.cluster),
      markers_(config.stateDir + "/cache-users"),
      limitBytes_(config.cacheBytes),
      timer_(loop) {
  std::error_code none;
  for (const auto& marker : std::filesystem::directory_iterator(markers_, none)) {
    try {
      auto account =
          decode<Account>(readUpTo(openFile(marker.path(), O_RDONLY).get(), bounds::kMiB));
      if (markerOf(account.uid) == marker.path()) caches_[account.uid].account = std::move(account);
    } catch (const std::runtime_error&) {
      // It is written again when that cache is next used.
    }
  }
  if (!caches_.empty()) schedule({});
}

std::string CacheKeeper::markerOf(Uid uid) const {
  return fmt::format("{}/{}", markers_, uid.value);
}

void CacheKeeper::reconfigure(const Config& config) {
  if (std::exchange(limitBytes_, config.cacheBytes) != config.cacheBytes) schedule({});
}

void CacheKeeper::noteUse(const Account& account) {
  Cache& cache = caches_[account.uid];
  cache.changed = true;
  schedule(kBetweenInventories);
  if (cache.account == account) return;
  cache.account = account;
  try {
    std::filesystem::create_directories(markers_);
    writeAll(openFile(markerOf(account.uid), O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR).get(),
             encode(account));
  } catch (const std::system_error&) {
    // After a restart, this cache then counts only from its next use.
  }
}

CacheKeeper::Pin CacheKeeper::pin(const Account& account) {
  noteUse(account);
  Pin packs = std::make_shared<std::set<PackId>>();
  caches_.at(account.uid).pins.push_back(packs);
  return packs;
}

void CacheKeeper::makeRoom(std::uint64_t bytes, std::function<void()> done) {
  roomWanted_ = std::max(roomWanted_, bytes);
  awaitingRound_.push_back(std::move(done));
  schedule({});
}

void CacheKeeper::noteSpeed(const std::string& peer, std::uint64_t bytes, Millis time) {
  // A short transfer shows only the link's latency.
  if (bytes < bounds::kMiB || peer.empty()) return;
  const std::uint64_t measured =
      bytes * 1000 / static_cast<std::uint64_t>(std::max(time, Millis(1)).count());
  std::uint64_t& speed = bytesPerSecond_.try_emplace(peer, measured).first->second;
  speed = (speed + measured) / 2;
}

void CacheKeeper::schedule(Millis delay) {
  if (!busy_ && (!timer_.running() || delay == Millis(0)))
    timer_.start(delay, [this] { takeStock(); });
}

void CacheKeeper::takeStock() {
  busy_ = true;
  inRound_ = std::exchange(awaitingRound_, {});
  // What a transfer has stopped needing may go now.
  for (auto& [uid, cache] : caches_)
    cache.changed |=
        std::erase_if(cache.pins, std::mem_fn(&std::weak_ptr<std::set<PackId>>::expired)) > 0;
  trim({}, std::mem_fn(&Cache::changed), [this, room = std::exchange(roomWanted_, 0)] {
    const WallTime cutoff = cutoffFor(room);
    const auto hasOld = [cutoff](const Cache& cache) {
      return cutoff != WallTime() && !cache.inventory.ages.empty() &&
             cache.inventory.ages.front().used <= cutoff;
    };
    trim(cutoff, hasOld, [this] { finishRound(); });
  });
}

void CacheKeeper::trim(WallTime usedUntil, const std::function<bool(const Cache&)>& asks,
                       const std::function<void()>& then) {
  const auto unanswered = std::make_shared<std::size_t>();
  for (auto& [uid, cache] : caches_) {
    if (!asks(cache)) continue;
    cache.changed = false;
    std::set<PackId> needed;
    for (const auto& pinned : cache.pins) {
      if (const Pin packs = pinned.lock()) needed.insert(packs->begin(), packs->end());
    }
    ++*unanswered;
    driver_.transfer(cache.account, {.origin = cluster_},
                     CacheRequest{.step = TrimCache{usedUntil, {needed.begin(), needed.end()}}},
                     [&inventory = cache.inventory, unanswered, then](FileOutcome outcome) {
                       if (outcome.problem.empty()) inventory = std::move(outcome.cache.inventory);
                       if (--*unanswered == 0) then();
                     });
  }
  if (*unanswered == 0) then();
}

// The latest time of last use that must go, or zero.
WallTime CacheKeeper::cutoffFor(std::uint64_t roomWanted) const {
  std::uint64_t total = 0;
  std::vector<CacheAge> ages;
  for (const auto& [uid, cache] : caches_) {
    total += std::min(cache.inventory.bytes, UINT64_MAX - total);
    ages.insert(ages.end(), cache.inventory.ages.begin(), cache.inventory.ages.end());
    roomWanted = std::max(roomWanted, cache.inventory.lackingBytes);
  }
  std::ranges::sort(ages, {}, &CacheAge::used);
  std::uint64_t excess = std::max(roomWanted, total - std::min(total, limitBytes_));
  WallTime cutoff;
  for (auto age = ages.begin(); excess > 0 && age != ages.end(); ++age) {
    cutoff = age->used;
    excess -= std::min(excess, age->bytes);
  }
  return cutoff;
}

void CacheKeeper::finishRound() {
  busy_ = false;
  std::erase_if(caches_, [this](const auto& entry) {
    const Cache& cache = entry.second;
    std::error_code ignored;
    const bool isEmpty = cache.inventory.bytes == 0 && !cache.changed && cache.pins.empty();
    if (isEmpty) std::filesystem::remove(markerOf(entry.first), ignored);
    return isEmpty;
  });
  for (auto& [uid, cache] : caches_) {
    // The disk's free space is known only as of each answer.
    cache.inventory.lackingBytes = 0;
    if (cache.changed || !cache.pins.empty()) schedule(kBetweenInventories);
  }
  if (!awaitingRound_.empty()) schedule({});
  publish();
  for (const std::function<void()>& done : std::exchange(inRound_, {})) done();
}

void CacheKeeper::publish() {
  std::map<std::string, CacheContents> byOrigin;
  for (const auto& [peer, speed] : bytesPerSecond_) byOrigin[peer].bytesPerSecond = speed;
  for (const auto& [uid, cache] : caches_) {
    for (const auto& [origin, dataset] : cache.inventory.datasets)
      byOrigin[origin].datasets.push_back(dataset);
  }
  for (auto& [origin, contents] : byOrigin) {
    std::ranges::sort(contents.datasets, std::greater(), &CachedDataset::used);
    contents.datasets.resize(std::min(contents.datasets.size(), bounds::kCachedDatasets));
  }
  core_.batched().setCacheContents(std::move(byOrigin));
}

}  // namespace ferry
