// Keeps all users' caches together within CACHE_GB, and tells the core what they hold. Only a
// user's own helper can look into a cache, so this goes by the inventories that those give.
#pragma once

#include <list>
#include <map>
#include <set>

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"

namespace ferry {

class CacheKeeper {
 public:
  // The packs in it are not removed as long as it lives. Its holder adds to it.
  using Pin = std::shared_ptr<std::set<PackId>>;

  // It notes in STATE_DIR which accounts have a cache, and takes stock of those now.
  CacheKeeper(EventLoop& loop, ClockedCore& core, ClusterDriver& driver, const Config& config);

  void reconfigure(const Config& config);
  [[nodiscard]] std::uint64_t limitBytes() const { return limitBytes_; }

  // The account's cache has changed, or is about to.
  void noteUse(const Account& account);
  Pin pin(const Account& account);
  // Frees that much of the disk, as far as the caches can, and then calls `done`.
  void makeRoom(std::uint64_t bytes, std::function<void()> done);
  // That many bytes have come from the peer in that time.
  void noteSpeed(const std::string& peer, std::uint64_t bytes, Millis time);

 private:
  struct Cache {
    Account account;
    CacheInventory inventory;
    bool changed = true;
    std::list<std::weak_ptr<std::set<PackId>>> pins;
  };

  [[nodiscard]] std::string markerOf(Uid uid) const;
  void schedule(Millis delay);
  void takeStock();
  // Asks the caches that `asks` is true of, and calls `then` when all have answered.
  void trim(WallTime usedUntil, const std::function<bool(const Cache&)>& asks,
            const std::function<void()>& then);
  [[nodiscard]] WallTime cutoffFor(std::uint64_t roomWanted) const;
  void finishRound();
  void publish();

  ClockedCore& core_;
  ClusterDriver& driver_;
  std::string cluster_;
  std::string markers_;
  std::uint64_t limitBytes_;
  std::map<Uid, Cache> caches_;
  std::map<std::string, std::uint64_t> bytesPerSecond_;  // By peer.
  std::uint64_t roomWanted_ = 0;
  std::vector<std::function<void()>> awaitingRound_;
  std::vector<std::function<void()>> inRound_;
  bool busy_ = false;
  Timer timer_;
};

}  // namespace ferry
