// Keeps a connection to one peer's address. Private to this folder.
#pragma once

#include "gateway/link/addresses.h"
#include "gateway/link/socket.h"
#include "schema/status.h"

namespace ferry::link {

// Each try has a socket of its own. ZeroMQ's own reconnecting gives up after a refusal or a
// protocol error, and would send a dead connection's frames on the next one.
class Dialler {
 public:
  // No handler may destroy the dialler.
  struct Handlers {
    std::function<void(Packet packet)> received;
    std::function<void()> connected;
    // The connection ended, or a try failed.
    std::function<void(const ClusterProblem& problem)> failed;
  };

  Dialler(const SocketContext& local, const PeerConfig& peer, Handlers handlers);

  [[nodiscard]] bool isUp() const { return state_ == State::Up; }
  // Call these three only while isUp() is true.
  void send(Packet packet) { socket_->sendPacket(packet); }
  [[nodiscard]] bool hasFreshBytes(Millis within) const {
    return link::hasFreshBytes(connection_, within);
  }
  // Gives the connection up, and dials again.
  void hangUp(const ClusterProblem& problem) { fail(problem); }

 private:
  enum class State : std::uint8_t { Waiting, Connecting, Up };

  void dial();
  void lookUp();
  void connect(const Endpoint& endpoint);
  void onEvent(int event, int value);
  void fail(const ClusterProblem& problem);

  const SocketContext& local_;
  std::string address_;
  CurveKey peerKey_;
  Handlers handlers_;
  State state_ = State::Waiting;
  Millis delay_{};
  int connection_ = -1;  // ZeroMQ owns this descriptor.
  SteadyTime connectedAt_;
  std::vector<Endpoint> untried_;  // A host may have several addresses.
  ClusterProblem firstProblem_;
  std::unique_ptr<Lookup> lookup_;
  std::unique_ptr<Socket> socket_;
  std::unique_ptr<Monitor> monitor_;
  Timer retry_;
};

}  // namespace ferry::link
