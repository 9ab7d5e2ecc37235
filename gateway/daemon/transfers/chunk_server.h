// Answers requests for chunks, from peers and from this gateway's own transfers.
#pragma once

#include <map>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/transfers/scans.h"
#include "gateway/link/links.h"

namespace ferry {

// The most requests of one peer that helpers work on. A reader keeps well below it, although one
// that has timed out asks again while its earlier request is still being served.
inline constexpr std::size_t kMaxServing = 192;

class ChunkServer {
 public:
  ChunkServer(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
              Links& links, CacheKeeper& cache)
      : loop_(loop),
        core_(core),
        archive_(archive),
        driver_(driver),
        links_(links),
        cache_(cache) {}

  void serve(const std::string& peer, const ReadChunk& request);
  // Reads from this cluster's spool. `done` is called exactly once, after this returns.
  void readHere(const OutputSource& source, const ReadChunk& request, ChunkDone done);

 private:
  // A permit counts as one request that is being served, for as long as it lives.
  using Permit = std::shared_ptr<const void>;

  void readInput(const InputSource& source, const ReadChunk& request, Permit permit,
                 ChunkDone done);
  void readSpool(const OutputSource& source, const ReadChunk& request, Permit permit,
                 ChunkDone done);
  // Reads a user's file with `plain`, unless it is to be sent by content.
  void readUserFile(Scans::Subject subject, const ReadChunk& request,
                    std::optional<FileRequest> plain, Permit permit, ChunkDone done);
  std::string contentChunk(const ContentRef& content, const ReadChunk& request);

  EventLoop& loop_;
  ClockedCore& core_;
  const Archive& archive_;
  ClusterDriver& driver_;
  Links& links_;
  CacheKeeper& cache_;
  Scans scans_{loop_, driver_, cache_};
  std::map<std::string, Permit> serving_;  // By peer. Each copy is a permit.
  // The store can only read a script or an environment whole, so each is cached while its chunks
  // are being requested.
  std::map<ContentHash, std::string> contents_;
  Timer contentExpiry_{loop_};
};

}  // namespace ferry
