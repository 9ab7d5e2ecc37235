// How frames share one connection between two gateways. docs/internals/architecture.md describes
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "schema/types.h"

namespace ferry {

// Frames keep their order within a lane, and may overtake those of other lanes.
enum class LinkLane : std::uint8_t {
  Messages,
  Urgent,  // It goes before all others.
  State,   // It never overtakes a message, and gets a small share of a busy link.
  SmallChunks,
  LargeChunks,
};
inline constexpr std::size_t kLinkLanes = 5;

// Precedes each piece of a frame. A piece without bytes only carries the header. Times are the low
// bits of a gateway's steady clock in ms, so only the changes of a delay have a meaning.
struct PieceHeader {
  LinkLane lane = LinkLane::Messages;
  bool endsFrame = false;
  bool wantsReceipt = false;
  std::uint64_t offset = 0;  // What the sender has sent before on this connection, in all lanes.
  std::uint32_t sentAt = 0;
  std::uint64_t received = 0;  // What the sender has received.
  std::uint32_t delay = 0;     // Its clock at the latest piece's arrival, less that one's `sentAt`.
};

// What the core knows of the connection to a peer. The defaults hold nothing back.
struct LinkState {
  SteadyTime heard;  // When bytes last arrived, perhaps of a frame that is not yet whole.
  // How much of scripts and environments may go along with messages now.
  std::size_t contentBytes = std::numeric_limits<std::size_t>::max();
  bool messagesWait = false;
  bool stateWaits = false;
};

}  // namespace ferry
