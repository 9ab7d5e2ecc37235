// One attempt's own copy of a workspace or an image. Afterwards it waits idle in the cache, so that
// the next job needs only what has changed. Failures throw std::exception.
#pragma once

#include "cluster_adapter/cache/block_cache.h"
#include "cluster_adapter/cache/tree_listing.h"
#include "cluster_adapter/spool/files.h"

namespace ferry {

class WorkingCopy {
 public:
  // `folder` is the piece's place in the attempt's folder, or an idle copy's.
  explicit WorkingCopy(std::string folder) : folder_(std::move(folder)) {}

  // What the job sees.
  [[nodiscard]] std::string tree() const { return pathIn(folder_, "tree"); }

  // Before the job, in the helper.

  // Takes an idle copy of that dataset unless it has one, and notes which of its files are still as
  // they were written.
  void take(const CacheFolder& cache, std::uint64_t dataset, const Heartbeat& heartbeat) const;
  // These two describe it as take() or update() left it.
  [[nodiscard]] ListingId listingId() const;
  [[nodiscard]] TreeListing listing() const;
  // Makes it equal to the listing. Throws BlockMissing too.
  void update(TreeListing wanted, BlockCache& cache, const Heartbeat& heartbeat) const;

  // Around the job, in the runner.

  // From beginUse() until endUse(), processes may be writing to it, so it cannot become idle.
  void beginUse() const;
  void endUse() const;
  [[nodiscard]] bool isInUse() const;
  // Lists and syncs what the job has changed, and moves what is left out of the workspace into
  // `leftovers`. A repeat gives the first result.
  [[nodiscard]] SealedListing recordChanges(const std::string& leftovers,
                                            const Heartbeat& heartbeat) const;
  [[nodiscard]] std::string changesFile() const { return pathIn(folder_, "changes"); }

  // Afterwards, in the helper.

  // It does nothing if there is no copy, or if that may still be in use.
  void makeIdle(const CacheFolder& cache) const;
  // What it takes on disk, roughly.
  [[nodiscard]] std::uint64_t bytes() const;
  // When it was last taken.
  [[nodiscard]] WallTime taken() const;

 private:
  [[nodiscard]] std::string file(std::string_view name) const { return pathIn(folder_, name); }
  [[nodiscard]] Fd lock(const Heartbeat& heartbeat) const;
  void saveState(const SealedListing& state) const;
  void noteSize(const TreeEntries& entries) const;

  std::string folder_;
};

// The entries of `after` that differ from `before`, those that are gone, and the folders above
// them.
TreeEntries changesBetween(const TreeEntries& before, const TreeEntries& after);

}  // namespace ferry
