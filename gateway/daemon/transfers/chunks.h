// Reads and serves the chunks in which files, output, scripts and environments travel between
// clusters. Chunks bypass the outbox and have their own flow control, so a large file delays no
// control message.
#pragma once

#include <deque>
#include <map>

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/transfers/read_window.h"
#include "gateway/link/links.h"

namespace ferry {

struct ChunkOutcome {
  std::string bytes;
  std::string problem;       // Empty if it worked.
  bool unreachable = false;  // The peer did not answer; try again later.
  bool damaged = false;      // The chunk's checksum or size is wrong.
  bool missing = false;      // There is no such file.
  FileFacts file;            // Set only for a user's file.
  // Set by readAhead(). The chunk takes room in the read window while this lives.
  std::shared_ptr<const void> permit;
};

// Output of up to this size is never made to wait behind larger transfers. A killed job, which ends
// only once its output is home, seldom has more.
inline constexpr std::size_t kSmallReadBytes = 4 * bounds::kKiB;

struct ByteRange {
  std::uint64_t offset = 0;
  std::size_t bytes = bounds::kChunkBytes;  // The answer may have fewer, or from 0.2.0 more.
};

class Chunks {
 public:
  using Done = std::function<void(ChunkOutcome)>;

  Chunks(EventLoop& loop, ClockedCore& core, const Archive& archive, ClusterDriver& driver,
         Links& links)
      : loop_(loop), core_(core), archive_(archive), driver_(driver), links_(links) {}

  // The size of chunk that suits the source's link at present.
  [[nodiscard]] std::size_t chunkBytes(const OutputSource& source);
  // `done` is called exactly once, after this returns.
  void read(const OutputSource& source, Piece piece, ByteRange range, Done done);
  // Like read(), for a chunk that is not needed yet. Returns false, and never calls `done`, if the
  // source is local or the read window is full.
  bool readAhead(const OutputSource& source, Piece piece, ByteRange range, Done done);
  // Passes input to an interactive job. If the job did not take it, the outcome has `missing` set.
  void feed(const OutputSource& target, InputEvent inputEvent, Done done);

  void serve(const std::string& peer, const ReadChunk& request);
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
    std::size_t serving = 0;
    ReadWindow window;
    SteadyTime lastAnswer;
    SteadyTime lastAnsweredWasSent;
  };

  void ask(const OutputSource& source, ReadChunk request, Done done);
  void doHere(const OutputSource& source, const ReadChunk& request, Done done);
  void sendQueued(const std::string& peer);
  [[nodiscard]] static bool hasCredit(const Peer& state, Reader reader);
  void send(const std::string& peer, Read read);
  void checkOverdue(const std::string& peer, Nonce request);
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
