#include "tests/simulation/network.h"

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
  Timeline& timeline = world_.timeline;
  Wire& way = wire(from, to);
  if (timeline.now() < way.blockedUntil) return;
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

void Network::heal(const std::string& a, const std::string& b) {
  for (Wire* way : {&wire(a, b), &wire(b, a)}) way->blockedUntil = way->slowUntil = {};
}

void Network::reconnect(const std::string& a, const std::string& b) {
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
