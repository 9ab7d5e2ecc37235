// Has helpers list the files that travel by content. Listing a large tree is slow, so one scan
// serves every job that asked before it began.
#pragma once

#include <map>

#include "gateway/daemon/transfers/cache_keeper.h"
#include "gateway/daemon/transfers/chunk.h"

namespace ferry {

class Scans {
 public:
  struct Subject {
    Account account;
    AttemptKey key;
    CacheRequest request;  // Its step does not matter.
    std::string look;      // As in InputSource.
  };

  Scans(EventLoop& loop, ClusterDriver& driver, CacheKeeper& cache)
      : loop_(loop), driver_(driver), cache_(cache) {}

  // Answers with the root of a listing that was begun after the first request for that look, and is
  // not `stale`. It never answers from inside this call, and drops a request past its bounds.
  void list(const Subject& subject, ListingId stale, ChunkDone done);

 private:
  // The owner's uid, the part, and the path or else the attempt's piece.
  using Key = std::tuple<Uid, Part, std::string>;

  struct Look {
    std::uint64_t firstScan = 0;  // The number of the first scan that is recent enough.
    SteadyTime asked;
  };
  struct Tree {
    std::uint64_t begun = 0;                 // How many scans have begun.
    std::vector<ChunkDone> awaitingPresent;  // Not empty while a scan is under way.
    std::vector<ChunkDone> awaitingNext;
    Subject next;
    bool nextIsRepeat = false;
    std::optional<ChunkOutcome> latest;  // Of the last scan that has ended, if that worked.
    std::uint64_t latestNumber = 0;
    SteadyTime ended;
    Millis took{};
    std::map<std::string, Look> looks;

    [[nodiscard]] Millis lookLasts() const;
  };

  void begin(const Key& key);
  void end(const Key& key, SteadyTime began, FileOutcome outcome);
  void forgetOld();

  EventLoop& loop_;
  ClusterDriver& driver_;
  CacheKeeper& cache_;
  std::map<Key, Tree> trees_;
  Timer expiry_{loop_};
};

}  // namespace ferry
