// What a gateway asks of a helper in order to move files by content, and to keep the cache.
// docs/internals/cache.md describes the scheme. A *block* is a part of a file, named by its hash. A
// *listing* describes a tree with the blocks of its files, and is itself split into blocks. Its
// *root* names those. A *pack* is a file of the cache that holds many blocks.
#pragma once

#include <variant>

#include "schema/orders.h"
#include "schema/peer.h"

namespace ferry {

using PackId = Strong<struct PackIdTag>;

// What is known of the original of a user's file.
struct FileFacts {
  std::uint64_t bytes = 0;
  std::uint32_t mode = 0;     // It has S_IFDIR for a folder, and for the matches of a pattern.
  std::uint64_t version = 0;  // Differs once the file has been changed or replaced.

  bool operator==(const FileFacts&) const = default;
};

// Each user of each origin has a cache of their own, so nobody learns what another has sent.
struct CacheScope {
  std::string origin;
  std::string user;  // At the origin.

  auto operator<=>(const CacheScope&) const = default;
};

// At the sender: makes a listing. The reply has its root as bytes, and the facts.
struct ListFiles {
  // An earlier listing went out of date before its blocks were read. So the files that have changed
  // since then are copied into the cache, where they change no more.
  bool again = false;
};

// At the executor: the reply says whether this host sees the job's folders.
struct LookAtFolders {
  JobManifest manifest;
};

// At the executor: gives the attempt an idle working copy of its workspace or image, if there is
// one, and finds out what that holds.
struct TakeCopy {};

// At the receiver: finds the blocks that the cache lacks. Those of the listing itself come first,
// so this must be repeated until nothing is missing.
struct PlanFetch {
  std::string root;
  // For a result: the job's inputs. Blocks that those have are taken from there.
  std::vector<std::string> inputs;
};

// Adds the answers to ReadBlocks to the cache. The reply names the packs that were written.
struct StoreBlocks {
  PackId pack;  // The last that this transfer wrote, if any.
  std::vector<std::string> batches;
};

// Makes the piece from the cache, and syncs it. The reply is `stale` if a block was damaged.
struct Assemble {
  std::string root;
  FileFacts file;
};

// At the origin: applies the changes in the kept copy to the workspace. A repeat has no effect.
struct ApplyChanges {
  std::string command;  // The job's, which may show that it appends to a file.
  std::string workDir;
  // The run did not end in the ordinary way, and it may not be the job that removed files.
  bool withoutRemovals = false;
};

// At the executor: the attempt's working copies become idle.
struct ReturnCopies {};

// Removes what the account's caches last used up to that time, and describes the rest.
struct TrimCache {
  WallTime usedUntil;
  std::vector<PackId> needed;  // These stay.
};

struct CacheRequest {
  CacheScope scope;
  Piece piece;
  std::string path;                // The piece's path at the origin.
  std::uint32_t patternDepth = 0;  // See platform/files/file_set.h.
  std::variant<ListFiles, ReadBlocks, LookAtFolders, TakeCopy, PlanFetch, StoreBlocks, Assemble,
               ApplyChanges, ReturnCopies, TrimCache>
      step;
};

struct MissingBlock {
  std::uint32_t number = 0;
  std::uint32_t bytes = 0;
};

struct FetchPlan {
  std::vector<MissingBlock> blocks;  // The first of those that are missing.
  std::uint64_t missingBytes = 0;
  std::uint64_t totalBytes = 0;    // Zero while the listing itself is missing.
  std::uint64_t lackingBytes = 0;  // How much more free space the spool would need.
};

// These bytes of the cache were last used at that time or before.
struct CacheAge {
  WallTime used;
  std::uint64_t bytes = 0;
};

struct ScopedDataset {
  std::string origin;
  CachedDataset dataset;
};

// One account's part of the cache.
struct CacheInventory {
  std::uint64_t bytes = 0;
  std::vector<CacheAge> ages;  // Of what may be removed, oldest first.
  std::vector<ScopedDataset> datasets;
  std::uint64_t lackingBytes = 0;  // How much more free space the spool should have.
};

struct CacheReply {
  bool listable = false;  // From a plain read: the source is to be sent by content instead.
  bool stale = false;     // The listing is gone, or its blocks are.
  bool seesFolders = false;
  FetchPlan plan;
  std::vector<PackId> packs;  // Those that the transfer needs.
  CacheInventory inventory;
};

}  // namespace ferry
