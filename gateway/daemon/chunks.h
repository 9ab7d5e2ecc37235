// Reads and serves the chunks that output, scripts and environments travel in. They stand outside
// the outbox and have a credit of their own, so a large file delays no message.
#pragma once

#include <deque>
#include <map>

#include "cluster_adapter/site.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/link/links.h"

namespace ferry {

struct ChunkOutcome {
  std::string bytes;
  std::string problem;       // Empty if it worked.
  bool unreachable = false;  // The peer did not answer, so the problem passes with time.
};

class Chunks {
 public:
  using Done = std::function<void(ChunkOutcome)>;

  Chunks(EventLoop& loop, ClockedCore& core, const Archive& archive, Site& site, Links& links)
      : loop_(loop), core_(core), archive_(archive), site_(site), links_(links) {}

  // `done` comes later, exactly once.
  void read(const OutputSource& source, Part part, std::uint64_t offset, Done done);

  void serve(const std::string& peer, const ReadChunk& request);
  void receive(const std::string& peer, Chunk chunk);
  // The link went down or came up anew, so what was asked may never be answered.
  void interrupt(const std::string& peer);

 private:
  struct Read {
    Uid reader;
    ReadChunk request;
    Done done;
    std::unique_ptr<Timer> timeout;
  };
  struct Peer {
    std::map<Nonce, Read> open;
    std::map<Uid, std::deque<Read>> queued;  // None is empty.
    Uid lastServed;
    std::size_t serving = 0;
  };

  void readHere(const OutputSource& source, Part part, std::uint64_t offset, Done done);
  void sendQueued(const std::string& peer);
  void send(const std::string& peer, Read read);
  void finish(const std::string& peer, Nonce request, ChunkOutcome outcome);
  Chunk contentChunk(const ContentRef& content, const ReadChunk& request);

  EventLoop& loop_;
  ClockedCore& core_;
  const Archive& archive_;
  Site& site_;
  Links& links_;
  std::map<std::string, Peer> peers_;
  // The store reads content whole, so it is kept while its chunks are asked for.
  std::map<ContentHash, std::string> contents_;
  Timer contentExpiry_{loop_};
};

}  // namespace ferry
