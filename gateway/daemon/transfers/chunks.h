// Reads the chunks in which files, output, scripts and environments travel between
// clusters. Chunks bypass the outbox and have their own flow control, so a large file delays no
// control message.
#pragma once

#include <deque>
#include <map>

#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/transfers/chunk_server.h"
#include "gateway/daemon/transfers/read_window.h"
#include "gateway/link/links.h"

namespace ferry {

class Chunks {
 public:
  using Done = ChunkDone;

  Chunks(EventLoop& loop, ClockedCore& core, ChunkServer& server, Links& links)
      : loop_(loop), core_(core), server_(server), links_(links) {}

  // The size of chunk that suits the source's link at present.
  [[nodiscard]] std::size_t chunkBytes(const OutputSource& source);
  // `done` is called exactly once, after this returns.
  void read(const OutputSource& source, Piece piece, ChunkQuery query, Done done);
  // Like read(), for a chunk that is not needed yet. Returns false, and never calls `done`, if the
  // source is local or the read window is full.
  bool readAhead(const OutputSource& source, Piece piece, ChunkQuery query, Done done);
  // Passes input to an interactive job. If the job did not take it, the outcome has `missing` set.
  void feed(const OutputSource& target, InputEvent inputEvent, Done done);

  void receive(const std::string& peer, Chunk chunk);
  // Fails all open requests to the peer. Call it when the link goes down or is set up again, since
  // they may then never be answered.
  void interrupt(const std::string& peer);

 private:
  enum class ReadKind : std::uint8_t { Output, Files, Small };
  // Each kind of a user's reads has its own credit, so that copying files does not use up the
  // credit for output.
  struct Reader {
    Uid user;
    ReadKind kind = ReadKind::Output;

    auto operator<=>(const Reader&) const = default;
  };
  struct Read {
    std::optional<Reader> reader;  // Unset for a read-ahead.
    ReadChunk request;
    Done done;
    SteadyTime sent;
    SteadyTime progressed;  // When the link was last seen to work on requests as old as this.
    bool hangs = false;     // Its file does not answer, so it takes no credit.
    std::unique_ptr<Timer> timeout;
  };
  struct Peer {
    std::map<Nonce, Read> open;
    std::map<Reader, std::deque<Read>> queued;  // A queue is erased once it is empty.
    Reader lastServed;
    ReadWindow window;
    SteadyTime lastAnswer;
    SteadyTime lastAnsweredWasSent;
  };

  void ask(const OutputSource& source, ReadChunk request, Done done);
  void sendQueued(const std::string& peer);
  [[nodiscard]] static bool hasCredit(const Peer& state, Reader reader);
  void send(const std::string& peer, Read read);
  void checkOverdue(const std::string& peer, Nonce request);
  void finish(const std::string& peer, Nonce request, ChunkOutcome outcome);

  EventLoop& loop_;
  ClockedCore& core_;
  ChunkServer& server_;
  Links& links_;
  std::map<std::string, Peer> peers_;
};

}  // namespace ferry
