#include "gateway/link/dialler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "platform/host.h"

namespace ferry::link {
namespace {

constexpr Millis kFirstDelay{20};
constexpr Millis kLongestDelay{1000};
constexpr int kEvents = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                        ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_CONNECT_RETRIED |
                        ZMQ_EVENT_DISCONNECTED;

}  // namespace

Dialler::Dialler(const SocketContext& local, const PeerConfig& peer, Handlers handlers)
    : local_(local),
      address_(peer.address),
      peerKey_(peer.key),
      handlers_(std::move(handlers)),
      retry_(local.loop) {
  retry_.start(Millis(0), [this] { dial(); });
}

void Dialler::dial() {
  monitor_.reset();
  socket_.reset();
  try {
    if (untried_.empty()) {
      lookUp();
    } else {
      const Endpoint endpoint = untried_.front();
      untried_.erase(untried_.begin());
      connect(endpoint);
    }
  } catch (const std::exception& error) {  // Descriptors or threads ran out, perhaps briefly.
    fail({ClusterFault::NoContact, fmt::format("cannot dial {}: {}", address_, error.what())});
  }
}

void Dialler::lookUp() {
  lookup_.reset();
  lookup_ = std::make_unique<Lookup>(local_.loop, address_, [this](Resolved resolved) {
    untried_ = std::move(resolved.endpoints);
    if (untried_.empty()) {
      fail({ClusterFault::NoContact,
            fmt::format("cannot look up {}: {}", address_, resolved.problem)});
    } else {
      dial();
    }
  });
}

void Dialler::connect(const Endpoint& endpoint) {
  socket_ = std::make_unique<Socket>(local_, zmq::socket_type::dealer, kPacketParts,
                                     [this](Socket::Parts in) {
                                       if (isUp()) handlers_.received(packetOf(in));
                                     });
  zmq::socket_t& raw = socket_->raw();
  setPeerOptions(raw);
  raw.set(zmq::sockopt::ipv6, endpoint.ipv6);
  raw.set(zmq::sockopt::curve_serverkey, bytesOf(peerKey_));
  raw.set(zmq::sockopt::curve_publickey, bytesOf(local_.publicKey));
  raw.set(zmq::sockopt::curve_secretkey, bytesOf(local_.secretKey));
  raw.set(zmq::sockopt::connect_timeout, 5'000);
  // We reconnect ourselves, long before this interval ends. If reconnecting were turned off, ZeroMQ
  // would not report every failure to connect.
  raw.set(zmq::sockopt::reconnect_ivl, 3'600'000);
  monitor_ = std::make_unique<Monitor>(local_, *socket_, kEvents,
                                       [this](int event, int value) { onEvent(event, value); });
  socket_->connect(endpoint.text);
  state_ = State::Connecting;
}

void Dialler::onEvent(int event, int value) {
  if (state_ == State::Waiting) return;
  if (event == ZMQ_EVENT_CONNECTED) {
    connection_ = value;
    connectedAt_ = steadyNow();
  } else if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
    state_ = State::Up;
    delay_ = {};
    untried_.clear();
    firstProblem_ = {};
    handlers_.connected();
  } else if (isUp()) {
    socket_->read();
    fail({ClusterFault::NoContact, fmt::format("the connection to {} was lost", address_)});
  } else if (event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH) {
    fail({ClusterFault::OurKeyRefused,
          fmt::format("{} refused our key; it needs the Peer section that `ferry card` prints here",
                      address_)});
  } else if (event == ZMQ_EVENT_DISCONNECTED && steadyNow() > connectedAt_ + kHandshakeTime / 2) {
    fail({ClusterFault::NoContact,
          fmt::format("{} takes the connection, and does not answer", address_)});
  } else if (event == ZMQ_EVENT_DISCONNECTED) {
    fail({ClusterFault::WrongPeer,
          fmt::format("{} did not finish the handshake; check its ADDRESS and KEY", address_)});
  } else {
    fail({ClusterFault::NoContact, fmt::format("cannot connect to {}", address_)});
  }
}

void Dialler::fail(const ClusterProblem& problem) {
  state_ = State::Waiting;
  if (untried_.empty()) delay_ = std::clamp(delay_ * 3 / 2, kFirstDelay, kLongestDelay);
  retry_.start(untried_.empty() ? delay_ : Millis(0), [this] { dial(); });
  // A host's other addresses usually just have nobody listening, so the first problem is the one
  // to report.
  if (firstProblem_.fault == ClusterFault::None) firstProblem_ = problem;
  if (untried_.empty()) handlers_.failed(std::exchange(firstProblem_, {}));
}

}  // namespace ferry::link
