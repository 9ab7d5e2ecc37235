// The sender's side of moving files by content. It runs in a helper, as the files' owner. Failures
// throw std::exception.
#pragma once

#include <optional>

#include "cluster_adapter/cache/block_cache.h"
#include "cluster_adapter/cache/tree_listing.h"
#include "cluster_adapter/spool/files.h"
#include "schema/helper.h"

namespace ferry {

// One request, and where its files are.
struct CacheCall {
  const UserSpool& spool;
  std::uint64_t floorBytes = 0;
  const AttemptKey& key;
  const CacheRequest& request;
  Heartbeat heartbeat;

  [[nodiscard]] CacheFolder cache() const { return CacheFolder::of(spool, request.scope); }
};

// The latest listing that was made of a user's workspace, file or folder, and the path that its
// entries are below.
struct ListedSource {
  std::string top;
  SealedListing listing;
};
std::optional<ListedSource> latestListingOf(const CacheFolder& cache, const std::string& path);

// It keeps the latest listing in memory, since a transfer asks for its blocks many times.
class ContentSender {
 public:
  static HelperReply list(const CacheCall& call, const ListFiles& step);
  // A block that can no longer be read is left out.
  HelperReply read(const CacheCall& call, const ReadBlocks& step);

 private:
  struct BlockPlace {
    const TreeEntry* entry = nullptr;  // Null for a block of the listing itself.
    std::uint64_t offset = 0;
    const Block* block = nullptr;
  };

  bool load(const CacheCall& call, const std::string& path, ListingId id);
  bool append(const std::string& top, const BlockPlace& place, std::string& bytes);
  void keep(const CacheCall& call, const BlockBatch& batch);

  std::string loadedPath_;
  bool inSpool_ = false;  // The files are a job's results.
  SealedListing listing_;
  Blocks ownBlocks_;
  std::vector<BlockPlace> places_;  // By number.
  std::optional<BlockCache> cache_;
  PackId keptPack_;
  const TreeEntry* openEntry_ = nullptr;
  Fd openFile_;
  std::optional<bool> isAsListed_;  // Of the open file.
};

}  // namespace ferry
