// Shares one connection between the lanes of frames. It touches no socket and reads no clock, so
// the simulator runs it too.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/link/send_window.h"
#include "schema/link.h"
#include "schema/status.h"

namespace ferry::link {

// One ZeroMQ message: an encoded PieceHeader and a piece, or a whole frame with no header.
struct Packet {
  std::string_view header;
  std::string_view bytes;
};

// Frames wait here, where they can still be overtaken, and leave in pieces as the window allows.
// Until a header has come from the other end, frames leave whole and at once: 0.2.0 knows no
// pieces, and ignores a message of two parts.
class Multiplexer {
 public:
  static constexpr Seconds kTick{1};

  // Neither handler may call the multiplexer.
  struct Handlers {
    std::function<void(Packet packet)> transmit;
    std::function<void(std::string frame)> received;
  };

  Multiplexer(Handlers handlers, SteadyTime now) : handlers_(std::move(handlers)), heard_(now) {}

  // The end that dialled calls this first.
  void offerPieces(SteadyTime now) { emit({}, {}, now); }
  // Drops the frame if too much is waiting.
  void send(LinkLane lane, std::string frame, SteadyTime now);
  void receive(Packet packet, SteadyTime now);
  // Bytes have arrived, perhaps of a packet that is not yet whole.
  void noteBytes(SteadyTime now);
  // Call once every kTick. Returns why the connection must be given up, if it must. Ticks are
  // counted, so a pause of this process is not taken for the peer's silence.
  std::optional<ClusterProblem> tick(SteadyTime now);

  [[nodiscard]] bool usesPieces() const { return usesPieces_; }
  [[nodiscard]] LinkState state() const;

 private:
  struct Lane {
    std::deque<std::string> frames;
    std::size_t sentOfFirst = 0;
    std::size_t waitingBytes = 0;
    std::uint64_t served = 0;  // Weighted bytes. The lane with the fewest goes next.
    std::string arriving;
  };

  void assemble(const PieceHeader& header, std::string_view bytes);
  void takeReceipt(const PieceHeader& header);
  void pump(SteadyTime now);
  [[nodiscard]] std::optional<LinkLane> nextLane() const;
  void sendPiece(LinkLane from, SteadyTime now);
  void emit(PieceHeader header, std::string_view bytes, SteadyTime now);
  [[nodiscard]] std::size_t inFlight() const { return sent_ - acknowledged_; }
  [[nodiscard]] const Lane& laneOf(LinkLane lane) const {
    return lanes_.at(static_cast<std::size_t>(lane));
  }
  [[nodiscard]] Lane& laneOf(LinkLane lane) { return lanes_.at(static_cast<std::size_t>(lane)); }

  Handlers handlers_;
  bool usesPieces_ = false;
  std::array<Lane, kLinkLanes> lanes_;
  std::uint64_t servedNow_ = 0;  // A lane that was idle goes on from here, and so saves nothing up.
  SendWindow window_;
  // These count as PieceHeader::offset does.
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t receiptAskedAt_ = 0;
  std::uint64_t received_ = 0;
  std::uint32_t delay_ = 0;
  bool receiptOwed_ = false;
  SteadyTime heard_;
  int ticksUnheard_ = 0;
  int ticksUnacknowledged_ = 0;
  int ticksQuiet_ = 0;
  std::optional<ClusterProblem> problem_;
};

}  // namespace ferry::link
