// Reads and serves the chunks in which files, output, scripts and environments travel between
// clusters. Chunks bypass the outbox and have their own flow control, so a large file delays no
// control message.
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
  std::string problem;       // Empty if it worked.
  bool unreachable = false;  // The peer did not answer; try again later.
  bool damaged = false;      // The chunk's checksum or size is wrong.
  bool missing = false;      // There is no such file.
  FileFacts file;            // Set only for a user's file.
  // Set by readAhead(). One unit of read-ahead credit stays taken while this lives.
  std::shared_ptr<const void> permit;
};

class Chunks {
 public:
  using Done = std::function<void(ChunkOutcome)>;

  Chunks(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
         Links& links)
      : loop_(loop), core_(core), archive_(archive), driver_(driver), links_(links) {}

  // `done` is called exactly once, after this returns.
  void read(const OutputSource& source, Piece piece, std::uint64_t offset, Done done);
  // Like read(), for a chunk that is not needed yet. Returns false, and never calls `done`, if the
  // source is local or the link has no read-ahead credit left.
  bool readAhead(const OutputSource& source, Piece piece, std::uint64_t offset, Done done);
  // Passes input to an interactive job. If the job did not take it, the outcome has `missing` set.
  void feed(const OutputSource& target, InputEvent inputEvent, Done done);

  void serve(const std::string& peer, const ReadChunk& request);
  void receive(const std::string& peer, Chunk chunk);
  // Fails all open requests to the peer. Call it when the link goes down or is set up again, since
  // they may then never be answered.
  void interrupt(const std::string& peer);

 private:
  // A user's files and the same user's job output count as separate readers, so that copying files
  // does not use up the credit for output.
  struct Reader {
    Uid user;
    bool files = false;

    auto operator<=>(const Reader&) const = default;
  };
  struct Read {
    std::optional<Reader> reader;  // Unset for a read-ahead.
    ReadChunk request;
    Done done;
    SteadyTime sent;
    std::unique_ptr<Timer> timeout;
  };
  struct Peer {
    std::map<Nonce, Read> open;
    std::map<Reader, std::deque<Read>> queued;  // A queue is erased once it is empty.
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
  // The store can only read a script or an environment whole, so each is cached while its chunks
  // are being requested.
  std::map<ContentHash, std::string> contents_;
  Timer contentExpiry_{loop_};
};

}  // namespace ferry
