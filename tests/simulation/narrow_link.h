// A connection of limited speed between two simulated gateways, with the real multiplexer at each
// end.
#pragma once

#include <array>
#include <memory>

#include "gateway/link/multiplexer.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {

// The ends are numbered 0 and 1, and end 0 dials. What is sent too fast waits without bound.
class NarrowLink {
 public:
  struct Handlers {
    std::function<void(std::size_t end, std::string frame)> received;
    std::function<void(std::size_t end, const ClusterProblem& problem)> givenUp;
  };

  // No handler is called once it has been destroyed, which any handler may do.
  NarrowLink(Timeline& timeline, std::size_t bytesPerSecond, Millis latency, Handlers handlers);

  void send(std::size_t from, LinkLane lane, std::string frame);
  void setSpeed(std::size_t bytesPerSecond) { bytesPerSecond_ = bytesPerSecond; }
  // Nothing more arrives from that end, and neither end is told.
  void silence(std::size_t from) { ends_.at(from).silent = true; }
  // Its time is on the timeline's clock.
  [[nodiscard]] LinkState state(std::size_t end) const {
    return ends_.at(end).multiplexer->state();
  }

 private:
  struct End {
    std::unique_ptr<link::Multiplexer> multiplexer;
    std::chrono::microseconds busyUntil{};
    bool silent = false;
  };

  void transmit(std::size_t from, link::Packet packet);
  void tick();
  void later(Millis delay, std::function<void()> step);
  [[nodiscard]] SteadyTime now() const { return SteadyTime(timeline_.now()); }

  Timeline& timeline_;
  std::size_t bytesPerSecond_;
  Millis latency_;
  Handlers handlers_;
  std::array<End, 2> ends_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>();
};

}  // namespace ferry::sim
