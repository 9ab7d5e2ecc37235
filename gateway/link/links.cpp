#include "gateway/link/links.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/link/dialler.h"
#include "gateway/link/listener.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Lets each complaint through once a minute, and only a few in all.
class Throttle {
 public:
  bool allows(const std::string& complaint) {
    constexpr std::size_t kMostPerMinute = 10;
    if (const SteadyTime now = steadyNow(); now >= until_) {
      until_ = now + std::chrono::minutes(1);
      recent_.clear();
    }
    return recent_.size() < kMostPerMinute && recent_.insert(complaint).second;
  }

 private:
  SteadyTime until_;
  std::set<std::string> recent_;
};

enum class Path : std::uint8_t { None, Dialled, Accepted };

struct Peer {
  std::string cluster;
  std::string address;
  std::unique_ptr<link::Dialler> dialler;
  std::unique_ptr<link::Multiplexer> dialled;  // Set while the dialler is up.
  ConnectionId route;  // The latest connection that the peer used to reach us.
  std::unique_ptr<link::Multiplexer> accepted;  // Set while that is open.
  std::optional<ClusterProblem> unsendable;
  Path path = Path::None;      // The connection that our frames use, until it ends.
  ClusterProblem lastProblem;  // The last one reported, so that it is not reported at every retry.

  [[nodiscard]] Path nextPath() const {
    if (path != Path::Accepted && dialled) return Path::Dialled;
    return accepted ? Path::Accepted : Path::None;
  }
  [[nodiscard]] link::Multiplexer* on(Path which) const {
    if (which == Path::None) return nullptr;
    return which == Path::Dialled ? dialled.get() : accepted.get();
  }
};

// ZeroMQ needs three sockets for each peer that we dial, and one for each accepted connection.
constexpr int kMostSockets = 16'384;

}  // namespace

class Links::Sockets {
 public:
  Sockets(EventLoop& loop, const Config& config, Handlers handlers)
      : handlers_(std::move(handlers)),
        local_{loop, context_, config.publicKey, config.secretKey},
        delivery_(loop),
        ticker_(loop) {
    tick();
    if (config.listen.empty()) return;
    listener_ = std::make_unique<link::Listener>(
        local_, config.listen,
        link::Listener::PeerHandlers{
            .admits = [this](const std::string& key) { return peers_.contains(key); },
            .received = std::bind_front(&Sockets::receiveAccepted, this),
            .closed = std::bind_front(&Sockets::closeAccepted, this),
            .refused = std::bind_front(&Sockets::refuse, this)});
  }

  void setPeers(const Config& config) {
    const bool rekeyed = std::exchange(local_.publicKey, config.publicKey) != config.publicKey;
    local_.secretKey = config.secretKey;
    if (rekeyed && listener_) listener_->closeAllButGuests();
    std::map<std::string, std::shared_ptr<Peer>> listed;
    byCluster_.clear();
    for (const auto& [cluster, wanted] : config.peers) {
      const std::string key = toHex(link::bytesOf(wanted.key));
      const auto old = peers_.find(key);
      const bool kept = old != peers_.end() && old->second->cluster == cluster;
      const auto peer = kept ? old->second : std::make_shared<Peer>(Peer{.cluster = cluster});
      if (!listed.emplace(key, peer).second) continue;
      byCluster_[cluster] = peer;
      if (rekeyed || peer->address != wanted.address)
        redial(peer, wanted, rekeyed ? "this gateway's key changed" : "its ADDRESS changed");
    }
    for (const auto& [key, old] : peers_) {
      const auto now = byCluster_.find(old->cluster);
      if (now != byCluster_.end() && now->second != old)
        report(now->second, {ClusterFault::WrongPeer, "its KEY changed"});
    }
    peers_ = std::move(listed);
  }

  void send(const std::string& cluster, std::string frame, LinkLane lane) {
    const auto found = byCluster_.find(cluster);
    if (found == byCluster_.end()) return;
    Peer& peer = *found->second;
    if (frame.size() > bounds::kPeerFrameBytes) {
      // The next tick reports it. At once, the next session would fail in the same way without a
      // pause.
      peer.unsendable = {
          ClusterFault::FrameTooLarge,
          fmt::format("a frame for {} has more than {} bytes", cluster, bounds::kPeerFrameBytes)};
      return;
    }
    peer.path = peer.nextPath();
    if (link::Multiplexer* connection = peer.on(peer.path))
      connection->send(lane, std::move(frame), steadyNow());
  }

  void visitStates(const std::function<void(const std::string&, const LinkState&)>& visit) const {
    for (const auto& [cluster, peer] : byCluster_) {
      const link::Multiplexer* used = peer->on(peer->nextPath());
      LinkState state = used == nullptr ? LinkState{} : used->state();
      for (const link::Multiplexer* any : {peer->dialled.get(), peer->accepted.get()}) {
        if (any != nullptr) state.heard = std::max(state.heard, any->state().heard);
      }
      visit(cluster, state);
    }
  }

  Guests* guests() { return listener_.get(); }

 private:
  void redial(const std::shared_ptr<Peer>& peer, const PeerConfig& wanted,
              const std::string& cause) {
    peer->dialler.reset();
    peer->address = wanted.address;
    if (peer->dialled) lose(peer, Path::Dialled, {ClusterFault::NoContact, cause});
    if (wanted.address.empty()) return;
    const std::weak_ptr<Peer> owner = peer;
    peer->dialler = std::make_unique<link::Dialler>(
        local_, wanted,
        link::Dialler::Handlers{
            .received =
                [owner](link::Packet packet) {
                  owner.lock()->dialled->receive(packet, steadyNow());
                },
            .connected = [this, owner] { openDialled(owner.lock()); },
            .failed = [this, owner](const auto& why) { lose(owner.lock(), Path::Dialled, why); }});
  }

  std::unique_ptr<link::Multiplexer> multiplexer(const std::shared_ptr<Peer>& peer,
                                                 std::function<void(link::Packet)> transmit) {
    return std::make_unique<link::Multiplexer>(
        link::Multiplexer::Handlers{
            .transmit = std::move(transmit),
            .received = [this, owner = std::weak_ptr(peer)](
                            std::string frame) { receive(owner.lock(), std::move(frame)); }},
        steadyNow());
  }

  void openDialled(const std::shared_ptr<Peer>& peer) {
    peer->dialled = multiplexer(peer, std::bind_front(&link::Dialler::send, peer->dialler.get()));
    peer->dialled->offerPieces(steadyNow());
    announce(peer);
  }

  void receiveAccepted(const std::string& key, ConnectionId route, link::Packet packet) {
    const auto found = peers_.find(key);
    if (found == peers_.end()) {
      refuse(RefusedFor::Key,
             fmt::format("frames arrive from the key {}, which no Peer section has", key));
      return;
    }
    const std::shared_ptr<Peer>& peer = found->second;
    // A connection that was held up on its way must not displace its successor.
    if (peer->accepted && route < peer->route) return listener_->close(route);
    if (peer->accepted && route != peer->route) displaceAccepted(peer, route);
    if (!peer->accepted) {
      peer->route = route;
      peer->accepted =
          multiplexer(peer, std::bind_front(&link::Listener::sendPacket, listener_.get(), route));
      peer->lastProblem = {};
    }
    peer->accepted->receive(packet, steadyNow());
  }

  void displaceAccepted(const std::shared_ptr<Peer>& peer, ConnectionId successor) {
    constexpr Seconds kInUseFor{4};
    const bool inUse = listener_->hasFreshBytes(peer->route, kInUseFor);
    hangUp(peer, Path::Accepted,
           inUse ? ClusterProblem{ClusterFault::DialledTwice,
                                  fmt::format(
                                      "it dialled from {} while its connection from {} was in use",
                                      listener_->addressOf(successor),
                                      listener_->addressOf(peer->route))}
                 : ClusterProblem{ClusterFault::NoContact,
                                  "it gave its connection up, and dialled again"});
  }

  void closeAccepted(ConnectionId route) {
    for (const auto& [key, peer] : peers_) {
      if (peer->accepted && peer->route == route)
        lose(peer, Path::Accepted,
             {ClusterFault::NoContact, "the connection that it dialled was lost"});
    }
  }

  void tick() {
    ticker_.start(link::Multiplexer::kTick, [this] { tick(); });
    for (const auto& [cluster, peer] : byCluster_) {
      for (const Path path : {Path::Dialled, Path::Accepted}) check(peer, path);
      if (const auto problem = std::exchange(peer->unsendable, std::nullopt))
        report(peer, *problem);
    }
  }

  void check(const std::shared_ptr<Peer>& peer, Path path) {
    link::Multiplexer* connection = peer->on(path);
    if (connection == nullptr) return;
    // A whole chunk of 0.2.0 takes a slow link longer than any silence may last.
    constexpr Millis kTick = link::Multiplexer::kTick;
    if (path == Path::Dialled ? peer->dialler->hasFreshBytes(kTick)
                              : listener_->hasFreshBytes(peer->route, kTick))
      connection->noteBytes(steadyNow());
    const std::optional<ClusterProblem> problem = connection->tick(steadyNow());
    if (problem && (connection->usesPieces() || !handlers_.hasSession(peer->cluster)))
      hangUp(peer, path, *problem);
  }

  void hangUp(const std::shared_ptr<Peer>& peer, Path path, const ClusterProblem& problem) {
    if (path == Path::Dialled) return peer->dialler->hangUp(problem);
    listener_->close(peer->route);
    lose(peer, path, problem);
  }

  // The loss of a spare connection is not reported while our frames can still use the other.
  // Otherwise the link between two peers that both dial would flap.
  void lose(const std::shared_ptr<Peer>& peer, Path lost, const ClusterProblem& problem) {
    (lost == Path::Dialled ? peer->dialled : peer->accepted).reset();
    const bool wasOurs = peer->path == lost;
    if (wasOurs) peer->path = Path::None;
    const bool cutOff = !peer->accepted && !peer->dialled;
    if (!wasOurs && (!cutOff || problem == peer->lastProblem)) return;
    report(peer, problem);
    if (peer->dialled) announce(peer);
  }

  void report(const std::shared_ptr<Peer>& peer, const ClusterProblem& problem) {
    peer->lastProblem = problem;
    notify(peer, [this, problem](const std::string& name) { handlers_.broken(name, problem); });
  }

  void announce(const std::shared_ptr<Peer>& peer) {
    peer->lastProblem = {};
    notify(peer, [this](const std::string& name) { handlers_.connected(name); });
  }

  void receive(const std::shared_ptr<Peer>& peer, std::string frame) {
    notify(peer, [this, bytes = std::move(frame)](const std::string& name) {
      handlers_.received(name, bytes);
    });
  }

  void refuse(RefusedFor cause, const std::string& what) {
    if (refusals_.allows(what)) later([this, cause, what] { handlers_.refused(cause, what); });
  }

  // The call is skipped if the peer has been removed from the configuration by the time it is due.
  template <class Call>
  void notify(const std::shared_ptr<Peer>& peer, Call call) {
    later([known = std::weak_ptr(peer), call = std::move(call)] {
      if (!known.expired()) call(std::string(known.lock()->cluster));
    });
  }

  // Handlers run at the end of the loop's turn, where they are free to send and to change peers.
  void later(std::function<void()> call) {
    calls_.push_back(std::move(call));
    if (delivery_.running()) return;
    delivery_.start(Millis(0), [this] {
      for (const auto& waiting : std::exchange(calls_, {})) waiting();
    });
  }

  Handlers handlers_;
  zmq::context_t context_{1, kMostSockets};
  link::SocketContext local_;
  std::unique_ptr<link::Listener> listener_;
  std::map<std::string, std::shared_ptr<Peer>> peers_;  // By key, in hex.
  std::map<std::string, std::shared_ptr<Peer>> byCluster_;
  Throttle refusals_;
  std::vector<std::function<void()>> calls_;
  Timer delivery_;
  Timer ticker_;
};

Links::Links(EventLoop& loop, const Config& config, Handlers handlers)
    : sockets_(std::make_unique<Sockets>(loop, config, std::move(handlers))) {
  sockets_->setPeers(config);
}

Links::~Links() = default;

void Links::setPeers(const Config& config) { sockets_->setPeers(config); }

Guests* Links::guests() { return sockets_->guests(); }

void Links::send(const std::string& peer, std::string frame, LinkLane lane) {
  sockets_->send(peer, std::move(frame), lane);
}

void Links::visitStates(
    const std::function<void(const std::string&, const LinkState&)>& visit) const {
  sockets_->visitStates(visit);
}

}  // namespace ferry
