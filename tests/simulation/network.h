// The links between simulated gateways.
#pragma once

#include "schema/peer.h"
#include "tests/simulation/narrow_link.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {

class World;

struct Traffic {
  std::uint64_t frames = 0;
  std::uint64_t summaries = 0;
  std::uint64_t summaryBytes = 0;
  std::uint64_t useBytes = 0;
};

class Network {
 public:
  explicit Network(World& world) : world_(world) {}

  void send(const std::string& from, const std::string& to, const Frame& sent);
  [[nodiscard]] const Traffic& traffic() const { return traffic_; }
  [[nodiscard]] bool carries(const std::string& a, const std::string& b);

  // One direction. Frames vanish without a word to either side.
  void block(const std::string& from, const std::string& to, Millis duration);
  void slow(const std::string& from, const std::string& to, Millis delay, Millis duration);
  // Both directions carry only this much. The connection is made again at the start and at the end.
  void narrow(const std::string& a, const std::string& b, std::size_t bytesPerSecond,
              Millis duration);
  // The present connection carries nothing more, and a new one would work.
  void silence(const std::string& a, const std::string& b);
  // For the gateway `at`, whose steady clock shows `now`.
  [[nodiscard]] LinkState state(const std::string& at, const std::string& peer,
                                SteadyTime now) const;
  // Ends all faults, in both directions.
  void heal(const std::string& a, const std::string& b);
  // The connection breaks and is made again. A few frames of the old one may still arrive.
  void reconnect(const std::string& a, const std::string& b);

  void announceBoot(const std::string& cluster);
  void announceCrash(const std::string& cluster);

 private:
  struct Wire {
    Millis blockedUntil{};
    Millis slowUntil{};
    Millis delay{};
    Millis lastArrival{};
    std::uint64_t connection = 0;
  };

  struct Narrowing {
    std::size_t bytesPerSecond = 0;
    Millis until{};
    std::unique_ptr<NarrowLink> link;
  };
  using Pair = std::pair<std::string, std::string>;  // In the order of their names.

  void dialNarrow(const Pair& pair);
  Wire& wire(const std::string& from, const std::string& to) { return wires_[{from, to}]; }
  void announceConnection(const std::string& at, const std::string& peer);

  World& world_;
  Traffic traffic_;
  std::map<std::pair<std::string, std::string>, Wire> wires_;
  std::map<Pair, Narrowing> narrowings_;
};

}  // namespace ferry::sim
