// The receiver's side of moving files by content. It runs in a helper, as the files' owner.
// Failures throw std::exception.
#pragma once

#include "cluster_adapter/cache/content_sender.h"
#include "cluster_adapter/cache/dataset_record.h"

namespace ferry {

// It keeps the cache's index and the latest listing in memory between requests.
class ContentReceiver {
 public:
  static void takeCopy(const CacheCall& call);
  CacheReply plan(const CacheCall& call, const PlanFetch& step);
  static CacheReply store(const CacheCall& call, const StoreBlocks& step);
  CacheReply assemble(const CacheCall& call, const Assemble& step);

 private:
  BlockCache& freshCache(const CacheCall& call);
  // False if the cache lacks a block of it.
  bool loadListing(const std::string& root);
  // Also notes the packs that hold the rest.
  FetchPlan findMissing(const CacheCall& call, std::uint32_t firstNumber, DatasetRecord& held);
  void dropDamagedPacks(const CacheCall& call, const std::string& root);
  void takeFromInputs(const CacheCall& call, const PlanFetch& step);

  std::optional<BlockCache> cache_;
  ListingId listingId_;
  TreeListing listing_;
};

// The folder in which a piece arrives: an attempt's, the one that is to become that, or a kept
// copy. It is made if it is missing.
std::string makeArrivalFolder(const UserSpool& spool, const AttemptKey& key, Piece piece);

// For a tree that has arrived in a kept copy: its listing is beside it, under this ending.
inline constexpr std::string_view kListingEnd = ".listing";

}  // namespace ferry
