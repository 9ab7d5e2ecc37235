// The blocks that one cache holds. Several helpers may use a cache at once, and any pack may be
// removed at any time. Nothing is synced, since each block is checked whenever it is read.
#pragma once

#include <cstring>
#include <map>
#include <set>
#include <unordered_map>

#include "cluster_adapter/cache/blocks.h"
#include "cluster_adapter/cache/cache_folder.h"

namespace ferry {

struct HashOfContentHash {
  std::size_t operator()(const ContentHash& hash) const {
    std::size_t first = 0;
    std::memcpy(&first, hash.data(), sizeof first);
    return first;
  }
};

class BlockCache {
 public:
  explicit BlockCache(CacheFolder folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const CacheFolder& folder() const { return folder_; }

  // Learns what has been added and removed since the last call. The rest go by that.
  void refresh();

  // Zero if the cache lacks it.
  [[nodiscard]] PackId packOf(const Block& block) const;

  // Appends the block's bytes. Returns false if it is missing or damaged, and then removes its
  // pack.
  bool append(const Block& block, std::string& bytes);

 private:
  struct Place {
    PackId pack;
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;
    std::uint64_t checksum = 0;
  };

  void readIndex(PackId pack);

  CacheFolder folder_;
  std::map<PackId, std::uint64_t> indexBytesRead_;
  std::unordered_map<ContentHash, Place, HashOfContentHash> places_;
  PackId openPack_;
  Fd openFile_;
};

// Adds blocks to a cache. What is added counts only after flush(). Failures throw
// std::system_error.
class PackWriter {
 public:
  // It goes on with `pack` if that is set, and otherwise may share a pack that is still small.
  PackWriter(CacheFolder folder, PackId pack) : folder_(std::move(folder)), pack_(pack) {}

  void add(const Block& block, std::string_view bytes);
  void flush();

  // Those that have been written to, the latest last.
  [[nodiscard]] const std::vector<PackId>& packs() const { return written_; }

 private:
  void choosePack();

  CacheFolder folder_;
  PackId pack_;
  Blocks blocks_;
  std::string bytes_;
  std::vector<PackId> written_;
};

void removePack(const CacheFolder& folder, PackId pack);

}  // namespace ferry
