#include "tests/chaos/saboteur.h"

#include <algorithm>
#include <csignal>

#include "schema/bounds.h"
#include "tests/chaos/store_fault.h"

namespace ferry::chaos {
namespace {

constexpr int kKilled = 128 + SIGKILL;
constexpr int kStoreFailed = 1;
// Longer than a gateway bears a silent peer.
constexpr Millis kLongSilence = Seconds(11);
// A gateway that is idle, or that never syncs, is killed in the plain way after this long.
constexpr Seconds kWaitForWrite{3};
constexpr std::uint64_t kSilencesPerLongOne = 10;

// Counted from when its turn comes.
std::function<bool()> pause(Millis length) {
  return [length, end = std::optional<SteadyTime>()]() mutable {
    if (!end) end = steadyNow() + length;
    return steadyNow() >= *end;
  };
}

std::function<bool()> act(std::function<void()> action) {
  return [action = std::move(action)] {
    action();
    return true;
  };
}

bool canSuffer(const Gateway& gateway) { return gateway.isReady(); }
bool canSuffer(const Link& /*link*/) { return true; }

}  // namespace

std::vector<Saboteur::Fault> Saboteur::newDeck() {
  std::vector<Fault> deck;
  const auto add = [&](std::size_t copies, auto fault) { deck.insert(deck.end(), copies, fault); };
  const auto inStore = [this](std::string_view fault, int exitCode, const char* name) {
    return [=, this](Gateway& gateway) { return harmStore(gateway, fault, exitCode, name); };
  };
  const auto onDisk = [this](std::uint64_t bytesLeft, const char* name) {
    return [=, this](Gateway& gateway) { return fillDisk(gateway, bytesLeft, name); };
  };
  add(3, [this](Gateway& gateway) { return kill(gateway); });
  add(1, [this](Gateway& gateway) { return killTwice(gateway); });
  add(2, inStore(store_fault::kKillBeforeSync, kKilled, "kill -9 just before a sync"));
  add(1, inStore(store_fault::kKillDuringSync, kKilled, "kill -9 during a sync"));
  add(1, inStore(store_fault::kKillAfterSync, kKilled, "kill -9 just after a sync"));
  add(3, [this](Link& link) { return cut(link); });
  add(1, [this](Link& link) { return mute(link); });
  add(1, [this](Gateway& gateway) { return freeze(gateway); });
  add(1, inStore(store_fault::kFailWrite, kStoreFailed, "failed write"));
  add(1, inStore(store_fault::kFailSync, kStoreFailed, "failed sync"));
  if (testbed_.gateways.front().disk() != nullptr) {
    add(1, onDisk(0, "full disk"));
    add(1, onDisk(kMinFreeMiB * bounds::kMiB / 2, "disk below MIN_FREE_MB"));
  }
  std::ranges::shuffle(deck, random_);
  return deck;
}

bool Saboteur::strike() {
  if (deck_.empty()) deck_ = newDeck();
  const bool struck = std::visit(
      Overloaded{[this](const GatewayFault& fault) { return strike(testbed_.gateways, fault); },
                 [this](const LinkFault& fault) { return strike(testbed_.links, fault); }},
      deck_.back());
  if (struck) deck_.pop_back();
  return struck;
}

template <class Victim>
bool Saboteur::strike(std::array<Victim, 3>& victims, const std::function<Steps(Victim&)>& fault) {
  std::vector<Victim*> free;
  for (Victim& victim : victims) {
    if (canSuffer(victim) && std::ranges::count(plots_, &victim, &Plot::victim) == 0) {
      free.push_back(&victim);
    }
  }
  if (free.empty()) return false;
  Victim* victim = free[random_() % free.size()];
  plots_.push_back({victim, fault(*victim)});
  return true;
}

void Saboteur::advance() {
  plots_.remove_if([](Plot& plot) {
    while (!plot.steps.empty() && plot.steps.front()()) plot.steps.pop_front();
    return plot.steps.empty();
  });
  testbed_.supervise();
}

std::uint64_t Saboteur::killsAndCuts() const {
  std::uint64_t total = 0;
  for (const auto& [name, count] : counts_) {
    if (name.starts_with("kill") || name.starts_with("cut")) total += count;
  }
  return total;
}

Saboteur::Steps Saboteur::kill(Gateway& gateway) {
  ++counts_["kill -9"];
  gateway.kill(upTo(Millis(300)));
  return {};
}

Saboteur::Steps Saboteur::killTwice(Gateway& gateway) {
  kill(gateway);
  return {[&gateway] { return gateway.isRunning(); }, pause(upTo(Millis(100))),
          act([this, &gateway] {
            ++counts_["kill -9 soon after a start"];
            gateway.kill({});
          })};
}

Saboteur::Steps Saboteur::freeze(Gateway& gateway) {
  gateway.signal(SIGSTOP);
  return {pause(silence("SIGSTOP")), act([&gateway] { gateway.signal(SIGCONT); })};
}

Saboteur::Steps Saboteur::harmStore(Gateway& gateway, std::string_view fault, int exitCode,
                                    const std::string& name) {
  gateway.expectExit(exitCode);
  gateway.cluster().write(fault, "");
  const std::string order = gateway.cluster().envDir().append("/").append(fault);
  return {[this, &gateway, order, name, overdue = steadyNow() + kWaitForWrite] {
    if (!gateway.isRunning()) {
      ++counts_[name];
    } else if (steadyNow() > overdue && std::filesystem::remove(order)) {
      kill(gateway);
    }
    return !gateway.isRunning();
  }};
}

Saboteur::Steps Saboteur::fillDisk(Gateway& gateway, std::uint64_t bytesLeft,
                                   const std::string& name) {
  ++counts_[name];
  gateway.disk()->fill(bytesLeft);
  gateway.expectExit(kStoreFailed);
  // Each process that is started meanwhile may fail too.
  const auto excusing = [&gateway](Step step) {
    return [&gateway, step = std::move(step)] {
      if (gateway.isRunning()) gateway.expectExit(kStoreFailed);
      return step();
    };
  };
  return {excusing(pause(Millis(300) + upTo(Millis(1200)))),
          act([&gateway] { gateway.disk()->free(); }),
          // Time for a write that has already failed to take its process down.
          excusing(pause(Millis(200))), [&gateway] { return gateway.isReady(); }};
}

// Bytes gather first, so that some are lost with the connection.
Saboteur::Steps Saboteur::cut(Link& link) {
  ++counts_["cut link"];
  link.hold(true, true);
  return {pause(upTo(Millis(60))), act([&link] { link.cut(); }), pause(upTo(Millis(600))),
          act([&link] { link.mend(); })};
}

// What was held back arrives late, or is lost.
Saboteur::Steps Saboteur::mute(Link& link) {
  const bool towardsSecond = random_() % 2 == 0;
  const bool loses = random_() % 2 == 0;
  link.hold(towardsSecond, !towardsSecond);
  return {pause(silence("one-way link")), act([&link, loses] {
            if (loses) link.cut();
            link.mend();
          })};
}

Millis Saboteur::upTo(Millis longest) {
  return Millis(std::uniform_int_distribution<Millis::rep>(0, longest.count())(random_));
}

Millis Saboteur::silence(const std::string& name) {
  return ++counts_[name] % kSilencesPerLongOne == 0 ? kLongSilence : upTo(Millis(1500));
}

}  // namespace ferry::chaos
