#include "tests/simulation/network.h"

#include <algorithm>

#include "schema/wire/codec.h"
#include "tests/simulation/world.h"

namespace ferry::sim {

void Network::send(const std::string& from, const std::string& to, const Frame& sent) {
  std::string frame = encode(sent);
  ++traffic_.frames;
  if (std::holds_alternative<Summary>(sent.body)) {
    ++traffic_.summaries;
    traffic_.summaryBytes += frame.size();
  }
  if (std::holds_alternative<UseReport>(sent.body)) traffic_.useBytes += frame.size();
  Timeline& timeline = world_.timeline;
  Wire& way = wire(from, to);
  if (timeline.now() < way.blockedUntil) return;
  if (const auto narrowed = narrowings_.find(std::minmax(from, to)); narrowed != narrowings_.end())
    return narrowed->second.link->send(from < to ? 0 : 1, sent.lane, std::move(frame));
  const Millis delay =
      timeline.millis(1, 3) + (timeline.now() < way.slowUntil ? way.delay : Millis(0));
  way.lastArrival = std::max(way.lastArrival, timeline.now() + delay);
  timeline.after(
      way.lastArrival - timeline.now(),
      [this, &way, from, to, connection = way.connection, frame = std::move(frame)]() mutable {
        if (connection != way.connection && world_.timeline.percent(70)) return;
        world_.gateway(to).tell([from, frame = std::move(frame)](Core& core) {
          core.receive(from, decode<Frame>(frame));
        });
      });
}

bool Network::carries(const std::string& a, const std::string& b) {
  return world_.timeline.now() >= std::max(wire(a, b).blockedUntil, wire(b, a).blockedUntil);
}

void Network::block(const std::string& from, const std::string& to, Millis duration) {
  wire(from, to).blockedUntil = world_.timeline.now() + duration;
}

void Network::slow(const std::string& from, const std::string& to, Millis delay, Millis duration) {
  wire(from, to).delay = delay;
  wire(from, to).slowUntil = world_.timeline.now() + duration;
}

void Network::narrow(const std::string& a, const std::string& b, std::size_t bytesPerSecond,
                     Millis duration) {
  Narrowing& narrowing = narrowings_[std::minmax(a, b)];
  narrowing.bytesPerSecond = bytesPerSecond;
  narrowing.until = world_.timeline.now() + duration;
  reconnect(a, b);
  world_.timeline.after(duration, [this, a, b] {
    const auto narrowed = narrowings_.find(std::minmax(a, b));
    if (narrowed == narrowings_.end() || world_.timeline.now() < narrowed->second.until) return;
    narrowings_.erase(narrowed);
    reconnect(a, b);
  });
}

void Network::silence(const std::string& a, const std::string& b) {
  constexpr std::size_t kFast = 100 * bounds::kMiB;
  const Pair pair = std::minmax(a, b);
  if (!narrowings_.contains(pair)) {
    narrowings_[pair].bytesPerSecond = kFast;
    dialNarrow(pair);
  }
  for (const std::size_t end : {0U, 1U}) narrowings_.at(pair).link->silence(end);
}

void Network::dialNarrow(const Pair& pair) {
  const std::array names{pair.first, pair.second};
  const auto received = [this, names](std::size_t end, std::string frame) {
    world_.gateway(names.at(end))
        .tell([from = names.at(1 - end), frame = std::move(frame)](Core& core) {
          core.receive(from, decode<Frame>(frame));
        });
  };
  const auto givenUp = [this, names](std::size_t end, const ClusterProblem& problem) {
    world_.gateway(names.at(end)).tell([peer = names.at(1 - end), problem](Core& core) {
      core.broken(peer, problem);
    });
    reconnect(names.front(), names.back());
  };
  Narrowing& narrowing = narrowings_.at(pair);
  narrowing.link = std::make_unique<NarrowLink>(world_.timeline, narrowing.bytesPerSecond,
                                                Millis(2), NarrowLink::Handlers{received, givenUp});
}

LinkState Network::state(const std::string& at, const std::string& peer, SteadyTime now) const {
  if (narrowings_.empty()) return {};
  const auto narrowed = narrowings_.find(std::minmax(at, peer));
  if (narrowed == narrowings_.end()) return {};
  LinkState state = narrowed->second.link->state(at < peer ? 0 : 1);
  state.heard = now - (SteadyTime(world_.timeline.now()) - state.heard);
  return state;
}

void Network::heal(const std::string& a, const std::string& b) {
  narrowings_.erase(std::minmax(a, b));
  for (Wire* way : {&wire(a, b), &wire(b, a)}) way->blockedUntil = way->slowUntil = {};
}

void Network::reconnect(const std::string& a, const std::string& b) {
  // A link that was only silent is as fast as any once it has been dialled again.
  if (const auto narrowed = narrowings_.find(std::minmax(a, b)); narrowed != narrowings_.end()) {
    if (world_.timeline.now() < narrowed->second.until) {
      dialNarrow(narrowed->first);
    } else {
      narrowings_.erase(narrowed);
    }
  }
  for (const auto& [at, peer] : {std::pair(a, b), std::pair(b, a)}) {
    Wire& way = wire(at, peer);
    ++way.connection;
    way.lastArrival = {};
    if (world_.timeline.percent(70))
      world_.gateway(at).tell([other = peer](Core& core) {
        core.broken(other, {ClusterFault::NoContact, "connection reset"});
      });
  }
  announceConnection(a, b);
}

void Network::announceBoot(const std::string& cluster) {
  for (const auto& [peer, config] : world_.gateway(cluster).config().peers)
    announceConnection(cluster, peer);
}

// A machine that loses power tells nobody.
void Network::announceCrash(const std::string& cluster) {
  if (world_.timeline.percent(30)) return;
  for (const auto& [peer, config] : world_.gateway(cluster).config().peers) {
    if (carries(cluster, peer))
      world_.gateway(peer).tell([cluster](Core& core) {
        core.broken(cluster, {ClusterFault::NoContact, "connection closed"});
      });
  }
}

void Network::announceConnection(const std::string& at, const std::string& peer) {
  world_.timeline.after(world_.timeline.millis(1, 20), [this, at, peer] {
    world_.gateway(at).tell([peer](Core& core) { core.connected(peer); });
  });
}

}  // namespace ferry::sim
