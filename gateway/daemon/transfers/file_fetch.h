// Brings one of an attempt's pieces into this cluster's spool: as it is, or by content if its
// sender lists it. docs/internals/cache.md describes the steps.
#pragma once

#include "gateway/daemon/transfers/block_pull.h"
#include "gateway/daemon/transfers/cache_keeper.h"
#include "gateway/daemon/transfers/pull.h"

namespace ferry {

// Lets one fetch at a time copy the blocks of an input, so that they cross the link once.
class FetchTurns {
 public:
  using Turn = std::shared_ptr<const void>;
  using Key = std::pair<CacheScope, std::string>;

  explicit FetchTurns(EventLoop& loop) : loop_(loop) {}

  // The turn lasts as long as the result. If it is null, `whenFree` is called later.
  Turn take(const Key& key, std::function<void()> whenFree);

 private:
  using Waiting = std::map<Key, std::vector<std::function<void()>>>;

  EventLoop& loop_;
  std::shared_ptr<Waiting> waiting_ =
      std::make_shared<Waiting>();  // Has a key while its turn is taken.
};

// All of a piece's blocks are in the cache, and stay there as long as this does.
struct CachedPiece {
  std::string root;
  FileFacts file;
  CacheKeeper::Pin pin;
};

struct Fetched {
  std::string problem;                // Empty if it worked.
  bool missing = false;               // The problem is that there is no such file to read.
  bool lacksRoom = false;             // The problem is the free space in this spool.
  std::optional<CachedPiece> cached;  // If it has not yet been made from the cache.
};

class FileFetch : public std::enable_shared_from_this<FileFetch> {
 public:
  struct Parts {
    EventLoop& loop;
    ClusterDriver& driver;
    Chunks& chunks;
    CacheKeeper& cache;
    FetchTurns& turns;
  };

  struct Plan {
    OutputSource source;
    Account owner;         // The account that writes the file here.
    CacheRequest request;  // Its step does not matter. For job output, only its piece does.
    std::optional<std::uint64_t> size;  // As in Pull::Plan.
    std::vector<std::string> inputs;    // As in PlanFetch.
    bool onlyCaches = false;            // A piece that comes by content is left in the cache.
    std::optional<CachedPiece> cached;  // From an earlier fetch that did so.
    std::function<bool()> wanted;       // Once this is false, the fetch ends with a problem.
    std::function<void(Fetched)> done;  // Called later, once, unless the fetch is destroyed first.
  };

  // It must be owned by a std::shared_ptr.
  FileFetch(Parts parts, Plan plan);

  // What has crossed the link, and what has to in all.
  [[nodiscard]] Copied progress() const;

 private:
  using Step = decltype(CacheRequest::step);

  [[nodiscard]] Piece piece() const { return plan_.request.piece; }
  [[nodiscard]] bool mustBeListed() const;
  void start();
  void pull(ListingId stale);
  void pulled(const Pulled& outcome);
  void planFetch();
  void follow(FetchPlan plan);
  void handleLackOfRoom(const FetchPlan& plan);
  void pullBlocks(FetchPlan plan);
  void assemble();
  // The sender's files have changed since it listed them.
  void listAgain(std::string problem);
  // Calls `then` only if the step works, and ends the fetch if it cannot.
  void ask(Step step, std::function<void(CacheReply)> then, int triesLeft = kFileTries);
  // The task runs only if the fetch still exists.
  std::function<void()> whileAlive(std::function<void()> task);
  void finish(Fetched outcome);

  Parts parts_;
  Plan plan_;
  std::uint64_t listsUpTo_ = 0;
  std::shared_ptr<Pull> pull_;
  std::shared_ptr<BlockPull> blocks_;
  CachedPiece listed_;
  bool takingCopy_ = false;
  FetchTurns::Turn turn_;
  std::optional<std::uint32_t> lastAsked_;  // The highest block of the listing that was asked for.
  Copied copied_;
  int rounds_ = 1;
  bool madeRoom_ = false;
  bool finished_ = false;
  Timer pause_;
};

}  // namespace ferry
