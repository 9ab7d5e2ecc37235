// Encrypted, authenticated connections to peers, over ZeroMQ with CURVE.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/config/config.h"
#include "gateway/link/guests.h"
#include "platform/event_loop.h"
#include "schema/link.h"
#include "schema/status.h"

namespace ferry {

// Says why a connection or a frame was refused. A refused key is worth showing beside a link that
// is down, since it may have been that peer that dialled.
enum class RefusedFor : std::uint8_t { Key, Other };

// Carries opaque frames. A peer is the cluster that its key belongs to. Either side may dial, or
// both; frames to a peer keep to one connection while it lasts, so those of one lane are reordered
// or lost only when a connection breaks or is full. The protocol above notices that and sends
// again. A connection that has gone silent is closed, and dialled again.
//
// Lives on the loop's thread and never blocks it. No handler is called from inside a method.
class Links {
 public:
  struct Handlers {
    std::function<void(const std::string& peer, std::string_view frame)> received;
    // A connection that we dialled is ready, so the handshake can be sent.
    std::function<void(const std::string& peer)> connected;
    // The connection that our frames used has ended, or dialling failed.
    std::function<void(const std::string& peer, const ClusterProblem& problem)> broken;
    // Something was refused, such as an unknown key. Calls are bounded in rate, so each can be
    // logged.
    std::function<void(RefusedFor cause, const std::string& what)> refused;
    // Whether the protocol above has a session with the peer. 0.2.0 says nothing on a spare
    // connection, so its silence there is a fault only if there is no session.
    std::function<bool(const std::string& peer)> hasSession;
  };

  // Throws std::runtime_error if it cannot listen.
  Links(EventLoop& loop, const Config& config, Handlers handlers);
  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;
  ~Links();

  // Adds, changes and removes peers, and leaves the connections of unchanged peers alone. Frames
  // from a key that is no longer listed are dropped. If our own key has changed, every connection
  // with a peer ends. The listening address cannot be changed.
  void setPeers(const Config& config);

  // Drops the frame if no connection can take it now.
  void send(const std::string& peer, std::string frame, LinkLane lane = LinkLane::Messages);
  void visitStates(
      const std::function<void(const std::string& peer, const LinkState&)>& visit) const;

  // Returns the connections of commands on other hosts, which dial the same address as peers do. It
  // is null if the gateway does not listen.
  Guests* guests();

 private:
  class Sockets;
  std::unique_ptr<Sockets> sockets_;
};

}  // namespace ferry
