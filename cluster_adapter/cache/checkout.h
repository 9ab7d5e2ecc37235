// Makes a tree in the spool equal to a listing, from the blocks of a cache.
#pragma once

#include "cluster_adapter/cache/block_cache.h"
#include "cluster_adapter/cache/tree_listing.h"
#include "cluster_adapter/spool/files.h"

namespace ferry {

// The cache lacks a block, or had a damaged one. Fetching again mends that.
class BlockMissing : public std::runtime_error {
 public:
  BlockMissing() : std::runtime_error("a part of it is missing from the cache") {}
};

// Whether the entry that is there can stay, perhaps with another mode and time.
bool canKeep(const TreeEntry* present, const TreeEntry& wanted);

struct Checkout {
  std::string path;                    // Where the top goes.
  std::span<const TreeEntry> present;  // What is there now, from a scan. The rest must be absent.
  // The owner gets full access to every entry, for a tree that is only to be copied on.
  bool openToOwner = false;
  Heartbeat heartbeat;
};

// Writes and syncs the files, folders and links among `wanted`, and sets the stamps of the files.
// Throws BlockMissing or std::system_error, and then leaves the tree half made.
void checkOut(const Checkout& checkout, TreeEntries& wanted, BlockCache& cache);

}  // namespace ferry
