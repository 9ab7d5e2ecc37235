#pragma once

#include <functional>
#include <list>
#include <map>
#include <random>
#include <variant>

#include "tests/chaos/testbed.h"

namespace ferry::chaos {

// Deals faults from a shuffled deck, so that every kind comes in a fixed share. Faults overlap,
// but a gateway or a link suffers one at a time.
class Saboteur {
 public:
  Saboteur(Testbed& testbed, std::uint64_t seed) : testbed_(testbed), random_(seed) {}

  // Begins the next fault, or returns false if it has no victim just now.
  bool strike();
  // Call often. Moves faults on, and starts the gateways that have ended.
  void advance();
  [[nodiscard]] bool isQuiet() const { return plots_.empty(); }

  // The faults that took place, by name.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& counts() const { return counts_; }
  [[nodiscard]] std::uint64_t killsAndCuts() const;

 private:
  // Is asked again until it returns true.
  using Step = std::function<bool()>;
  using Steps = std::list<Step>;
  struct Plot {
    const void* victim;
    Steps steps;
  };
  using GatewayFault = std::function<Steps(Gateway&)>;
  using LinkFault = std::function<Steps(Link&)>;
  using Fault = std::variant<GatewayFault, LinkFault>;

  std::vector<Fault> newDeck();
  template <class Victim>
  bool strike(std::array<Victim, 3>& victims, const std::function<Steps(Victim&)>& fault);

  Steps kill(Gateway& gateway);
  Steps killTwice(Gateway& gateway);
  Steps freeze(Gateway& gateway);
  Steps harmStore(Gateway& gateway, std::string_view fault, int exitCode, const std::string& name);
  Steps fillDisk(Gateway& gateway, std::uint64_t bytesLeft, const std::string& name);
  Steps cut(Link& link);
  Steps mute(Link& link);

  Millis upTo(Millis longest);
  Millis silence(const std::string& name);

  Testbed& testbed_;
  std::mt19937_64 random_;
  std::vector<Fault> deck_;
  std::list<Plot> plots_;
  std::map<std::string, std::uint64_t> counts_;
};

}  // namespace ferry::chaos
