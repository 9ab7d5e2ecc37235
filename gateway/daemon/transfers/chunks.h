// Reads and serves the chunks that files, output, scripts and environments travel in. They stand
// outside the outbox and have a credit of their own, so a large file delays no message.
#pragma once

#include <deque>
#include <map>

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/transfers/read_ahead_credit.h"
#include "gateway/link/links.h"

namespace ferry {

struct ChunkOutcome {
  std::string bytes;
  std::string problem;                 // Empty if it worked.
  bool unreachable = false;            // The peer did not answer, so the problem passes with time.
  bool damaged = false;                // The problem is the chunk's checksum or size.
  bool missing = false;                // The problem is that there is no such file.
  FileFacts file;                      // Of a user's file.
  std::shared_ptr<const void> permit;  // From readAhead(): its credit is taken while this lives.
};

class Chunks {
 public:
  using Done = std::function<void(ChunkOutcome)>;

  Chunks(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
         Links& links)
      : loop_(loop), core_(core), archive_(archive), driver_(driver), links_(links) {}

  // `done` comes later, exactly once.
  void read(const OutputSource& source, Piece piece, std::uint64_t offset, Done done);
  // The same for a chunk that is not needed yet. False, with nothing done, if the link is full.
  bool readAhead(const OutputSource& source, Piece piece, std::uint64_t offset, Done done);
  // Passes on input for an interactive job. `missing` answers that it was not taken.
  void feed(const OutputSource& target, InputEvent inputEvent, Done done);

  void serve(const std::string& peer, const ReadChunk& request);
  void receive(const std::string& peer, Chunk chunk);
  // The link went down or came up anew, so what was asked may never be answered.
  void interrupt(const std::string& peer);

 private:
  // A user's files take turns with that user's output, and do not use up its share.
  struct Reader {
    Uid user;
    bool files = false;

    auto operator<=>(const Reader&) const = default;
  };
  struct Read {
    std::optional<Reader> reader;  // None for a read ahead.
    ReadChunk request;
    Done done;
    SteadyTime sent;
    std::unique_ptr<Timer> timeout;
  };
  struct Peer {
    std::map<Nonce, Read> open;
    std::map<Reader, std::deque<Read>> queued;  // None is empty.
    Reader lastServed;
    std::size_t serving = 0;
    ReadAheadCredit ahead;
  };

  void ask(const OutputSource& source, ReadChunk request, Done done);
  void doHere(const OutputSource& source, const ReadChunk& request, Done done);
  void sendQueued(const std::string& peer);
  void send(const std::string& peer, Read read);
  void finish(const std::string& peer, Nonce request, ChunkOutcome outcome);
  std::string contentChunk(const ContentRef& content, const ReadChunk& request);

  EventLoop& loop_;
  ClockedCore& core_;
  const Archive& archive_;
  ClusterDriver& driver_;
  Links& links_;
  std::map<std::string, Peer> peers_;
  // The store reads content whole, so it is kept while its chunks are asked for.
  std::map<ContentHash, std::string> contents_;
  Timer contentExpiry_{loop_};
};

}  // namespace ferry
