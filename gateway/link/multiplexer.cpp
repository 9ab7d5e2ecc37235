#include "gateway/link/multiplexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/wire/codec.h"

namespace ferry::link {
namespace {

// What a header, ZeroMQ's framing and CURVE add to each piece.
constexpr std::size_t kPieceOverhead = 128;
// Two of these hold the smallest chunk with its frame.
constexpr std::size_t kLeastPieceBytes = 4 * bounds::kKiB + 256;
constexpr std::size_t kMostPieceBytes = 96 * bounds::kKiB;
constexpr std::size_t kMostWaitingPerLane = 64 * bounds::kMiB;
// A byte of LinkLane::State counts as this many of another lane.
constexpr std::uint64_t kStateWeight = 24;
constexpr int kKeepAliveTicks = 3;
constexpr int kSilentTicks = 12;
// If a link turns slow with a large window on its way, a new connection is the only way past that.
constexpr Seconds kMostLag{10};

std::uint32_t clockOf(SteadyTime now) {
  return static_cast<std::uint32_t>(now.time_since_epoch().count());
}

}  // namespace

void Multiplexer::send(LinkLane lane, std::string frame, SteadyTime now) {
  if (!usesPieces_) return handlers_.transmit({.bytes = frame});
  Lane& queue = laneOf(lane);
  if (queue.waitingBytes > kMostWaitingPerLane) return;
  if (queue.frames.empty()) queue.served = std::max(queue.served, servedNow_);
  queue.waitingBytes += frame.size();
  queue.frames.push_back(std::move(frame));
  pump(now);
}

void Multiplexer::noteBytes(SteadyTime now) {
  heard_ = now;
  ticksUnheard_ = 0;
}

void Multiplexer::receive(Packet packet, SteadyTime now) {
  if (problem_) return;
  noteBytes(now);
  if (packet.header.empty()) return handlers_.received(std::string(packet.bytes));
  PieceHeader header;
  try {
    header = decode<PieceHeader>(packet.header);
  } catch (const DecodeError&) {
    return;  // If it was a piece, the next one's offset shows the gap.
  }
  if (header.offset != received_ || header.received > sent_) {
    problem_ = {ClusterFault::NoContact, "part of a frame was lost"};
    return;
  }
  received_ += packet.bytes.size() + kPieceOverhead;
  delay_ = clockOf(now) - header.sentAt;
  receiptOwed_ = !std::exchange(usesPieces_, true) || header.wantsReceipt;
  takeReceipt(header);
  assemble(header, packet.bytes);
  pump(now);
}

void Multiplexer::assemble(const PieceHeader& header, std::string_view bytes) {
  std::string& frame = laneOf(header.lane).arriving;
  if (frame.size() + bytes.size() > bounds::kPeerFrameBytes) {
    problem_ = {ClusterFault::BadFrames,
                fmt::format("it sent a frame of more than {} bytes", bounds::kPeerFrameBytes)};
    return;
  }
  frame += bytes;
  if (header.endsFrame) handlers_.received(std::exchange(frame, {}));
}

void Multiplexer::takeReceipt(const PieceHeader& header) {
  if (header.received <= acknowledged_) return;
  window_.noteReceipt(header.received - acknowledged_, header.delay,
                      2 * inFlight() >= window_.bytes());
  acknowledged_ = header.received;
  ticksUnacknowledged_ = 0;
}

void Multiplexer::pump(SteadyTime now) {
  while (const std::optional<LinkLane> lane = nextLane()) {
    if (inFlight() >= window_.bytes()) {
      if (receiptAskedAt_ <= acknowledged_) emit({.wantsReceipt = true}, {}, now);
      break;
    }
    sendPiece(*lane, now);
  }
  if (receiptOwed_) emit({}, {}, now);
}

std::optional<LinkLane> Multiplexer::nextLane() const {
  const auto waits = [this](LinkLane lane) { return !laneOf(lane).frames.empty(); };
  if (waits(LinkLane::Urgent)) return LinkLane::Urgent;
  std::optional<LinkLane> next;
  for (const LinkLane lane : {waits(LinkLane::Messages) ? LinkLane::Messages : LinkLane::State,
                              LinkLane::SmallChunks, LinkLane::LargeChunks}) {
    if (waits(lane) && (!next || laneOf(lane).served < laneOf(*next).served)) next = lane;
  }
  return next;
}

void Multiplexer::sendPiece(LinkLane from, SteadyTime now) {
  Lane& lane = laneOf(from);
  const std::string_view rest = std::string_view(lane.frames.front()).substr(lane.sentOfFirst);
  const std::string_view piece =
      rest.substr(0, std::clamp(window_.bytes() / 4, kLeastPieceBytes, kMostPieceBytes));
  const bool last = piece.size() == rest.size();
  emit({.lane = from, .endsFrame = last}, piece, now);
  if (from != LinkLane::Urgent) {
    servedNow_ = lane.served = std::max(lane.served, servedNow_);
    lane.served += (piece.size() + kPieceOverhead) * (from == LinkLane::State ? kStateWeight : 1);
  }
  lane.waitingBytes -= piece.size();
  lane.sentOfFirst = last ? 0 : lane.sentOfFirst + piece.size();
  if (last) lane.frames.pop_front();
}

void Multiplexer::emit(PieceHeader header, std::string_view bytes, SteadyTime now) {
  header.offset = std::exchange(sent_, sent_ + bytes.size() + kPieceOverhead);
  header.sentAt = clockOf(now);
  header.received = received_;
  header.delay = delay_;
  header.wantsReceipt |= sent_ - std::max(receiptAskedAt_, acknowledged_) >= window_.bytes() / 4;
  if (header.wantsReceipt) receiptAskedAt_ = sent_;
  receiptOwed_ = false;
  ticksQuiet_ = 0;
  window_.noteInFlight(inFlight());
  handlers_.transmit({encode(header), bytes});
}

std::optional<ClusterProblem> Multiplexer::tick(SteadyTime now) {
  if (problem_) return problem_;
  if (usesPieces_) {
    window_.tick();
    window_.noteInFlight(inFlight());
    if (++ticksQuiet_ >= kKeepAliveTicks) emit({}, {}, now);
    if (inFlight() > 0) ++ticksUnacknowledged_;
  }
  ticksUnheard_ = std::min(ticksUnheard_ + 1, kSilentTicks + 1);
  if (std::max(ticksUnheard_, ticksUnacknowledged_) > kSilentTicks) {
    return ClusterProblem{
        ClusterFault::Silent,
        fmt::format("the connection carried nothing for {} seconds", kSilentTicks)};
  }
  if (window_.queueing() > kMostLag && inFlight() > kMostPieceBytes) {
    return ClusterProblem{
        ClusterFault::Silent,
        fmt::format("the connection fell more than {} seconds behind", kMostLag.count())};
  }
  return std::nullopt;
}

LinkState Multiplexer::state() const {
  if (!usesPieces_) return {.heard = heard_};
  // Four windows take a slow link a second or two.
  const std::size_t room = 4 * window_.bytes();
  const std::size_t waiting = laneOf(LinkLane::Messages).waitingBytes;
  return {.heard = heard_,
          .contentBytes = room - std::min(room, waiting),
          .messagesWait = waiting > 0,
          .stateWaits = !laneOf(LinkLane::State).frames.empty()};
}

}  // namespace ferry::link
