#include "tests/simulation/narrow_link.h"

#include <algorithm>

namespace ferry::sim {

NarrowLink::NarrowLink(Timeline& timeline, std::size_t bytesPerSecond, Millis latency,
                       Handlers handlers)
    : timeline_(timeline),
      bytesPerSecond_(bytesPerSecond),
      latency_(latency),
      handlers_(std::move(handlers)) {
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    const auto received = [this, end](std::string frame) {
      later({},
            [handler = handlers_.received, end, frame = std::move(frame)] { handler(end, frame); });
    };
    ends_.at(end).multiplexer = std::make_unique<link::Multiplexer>(
        link::Multiplexer::Handlers{std::bind_front(&NarrowLink::transmit, this, end), received},
        now());
  }
  ends_.front().multiplexer->offerPieces(now());
  later(link::Multiplexer::kTick, [this] { tick(); });
}

void NarrowLink::send(std::size_t from, LinkLane lane, std::string frame) {
  ends_.at(from).multiplexer->send(lane, std::move(frame), now());
}

void NarrowLink::transmit(std::size_t from, link::Packet packet) {
  using Micros = std::chrono::microseconds;
  // ZeroMQ's framing and CURVE add this to each of the two parts.
  constexpr std::size_t kBytesPerPart = 42;
  End& sender = ends_.at(from);
  if (sender.silent) return;
  const std::size_t bytes = packet.header.size() + packet.bytes.size() + 2 * kBytesPerPart;
  sender.busyUntil = std::max<Micros>(sender.busyUntil, timeline_.now()) +
                     Micros(Seconds(bytes)) / static_cast<Micros::rep>(bytesPerSecond_);
  later(std::chrono::ceil<Millis>(sender.busyUntil) + latency_ - timeline_.now(),
        [this, from, header = std::string(packet.header), piece = std::string(packet.bytes)] {
          ends_.at(1 - from).multiplexer->receive({header, piece}, now());
        });
}

void NarrowLink::tick() {
  for (std::size_t end = 0; end < ends_.size(); ++end) {
    if (const std::optional<ClusterProblem> problem = ends_.at(end).multiplexer->tick(now()))
      return later({}, [handler = handlers_.givenUp, end, problem] { handler(end, *problem); });
  }
  later(link::Multiplexer::kTick, [this] { tick(); });
}

void NarrowLink::later(Millis delay, std::function<void()> step) {
  timeline_.after(delay, [alive = std::weak_ptr(alive_), step = std::move(step)] {
    if (!alive.expired()) step();
  });
}

}  // namespace ferry::sim
