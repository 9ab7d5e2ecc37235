// Copies some blocks of a listing into this cluster's cache. It reads ahead as far as the link
// allows, and goes on after the link has been down.
#pragma once

#include "gateway/daemon/transfers/chunks.h"

namespace ferry {

struct BlocksPulled {
  std::string problem;  // Empty if every request was answered. The sender may have left blocks out.
  bool stale = false;   // The problem is that the sender no longer has the listing.
};

class BlockPull : public std::enable_shared_from_this<BlockPull> {
 public:
  struct Plan {
    OutputSource source;
    Account owner;
    CacheRequest request;  // Its step does not matter.
    ListingId listing;
    std::vector<MissingBlock> blocks;
    // Tells of each write to the cache: how many bytes, and into which packs.
    std::function<void(std::uint64_t, const std::vector<PackId>&)> stored;
    std::function<bool()> wanted;  // Once this is false, the pull ends with a problem.
    std::function<void(BlocksPulled)>
        done;  // Called later, once, unless the pull is destroyed first.
  };

  // It must be owned by a std::shared_ptr.
  BlockPull(EventLoop& loop, ClusterDriver& driver, Chunks& chunks, Plan plan);

 private:
  // The blocks of the plan from `first` up to `end`.
  struct Batch {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t bytes = 0;
  };

  void advance();
  void askForMore();
  [[nodiscard]] Batch nextBatch();
  void take(Batch batch, bool wasAhead, ChunkOutcome chunk);
  void store();
  void finish(BlocksPulled outcome);

  ClusterDriver& driver_;
  Chunks& chunks_;
  Plan plan_;
  std::size_t asked_ = 0;     // How many of the plan's blocks have been asked for.
  std::deque<Batch> again_;   // Those whose answer did not come.
  std::size_t open_ = 0;      // Requests.
  bool readIsOpen_ = false;   // One of them is not read ahead.
  bool hasAnswered_ = false;  // Since the last failure.
  std::vector<ChunkOutcome> arrived_;
  std::uint64_t arrivedBytes_ = 0;
  PackId pack_;
  bool storing_ = false;
  bool finished_ = false;
  int failures_ = 0;  // Counts consecutive failures.
  Timer pause_;
};

}  // namespace ferry
