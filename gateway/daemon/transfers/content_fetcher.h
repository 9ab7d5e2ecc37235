// Fetches the scripts and environments of received jobs from their origins.
#pragma once

#include <deque>
#include <map>

#include "gateway/daemon/transfers/chunks.h"

namespace ferry {

// Jobs that need the same content share one transfer, and the bytes in flight from each origin are
// bounded. So the memory that this takes does not grow with the number of jobs.
class ContentFetcher {
 public:
  ContentFetcher(ClockedCore& core, Chunks& chunks) : core_(core), chunks_(chunks) {}

  // Calls Core::contentFetched() with the result.
  void fetch(const Fetch& fetch);

 private:
  struct Wanted {
    std::deque<Fetch> jobs;  // The content is requested on behalf of the first.
    std::string received;
  };
  struct Origin {
    std::map<ContentRef, Wanted> wanted;
    std::deque<ContentRef> waiting;
    std::size_t begunBytes = 0;
  };

  void beginWaiting(Origin& origin);
  void readOn(Origin& origin, const ContentRef& content);
  void handOver(Wanted& wanted, const ChunkOutcome& last);

  ClockedCore& core_;
  Chunks& chunks_;
  std::map<std::string, Origin> origins_;
};

}  // namespace ferry
