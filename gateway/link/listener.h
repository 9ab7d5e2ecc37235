// Accepts the connections that peers, and commands on other hosts, dial. Private to this folder.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "gateway/link/guests.h"
#include "gateway/link/links.h"
#include "gateway/link/tunnel.h"

namespace ferry::link {

// A connection is unauthenticated until its key proves to be a peer's, or allow() is called for it.
// Such connections are bounded in number, bytes and time.
class Listener final : public Guests {
 public:
  // Keys are in hex. No handler may destroy the listener.
  struct PeerHandlers {
    std::function<bool(const std::string& key)> admits;
    std::function<void(const std::string& key, ConnectionId route, Packet packet)> received;
    std::function<void(ConnectionId route)> closed;
    std::function<void(RefusedFor cause, const std::string& what)> refused;
  };

  // Throws std::runtime_error if it cannot listen.
  Listener(const SocketContext& local, const std::string& address, PeerHandlers handlers);
  ~Listener() override;

  // This also closes the connections of peers that have sent nothing yet, and those whose handshake
  // is under way.
  void closeAllButGuests();
  bool sendPacket(ConnectionId route, Packet packet);
  [[nodiscard]] bool hasFreshBytes(ConnectionId route, Millis within) const;

  void welcome(Handlers handlers) override { guests_ = std::move(handlers); }
  void allow(ConnectionId guest, std::size_t bytes) override;
  bool send(ConnectionId route, std::string_view frame) override;
  void close(ConnectionId route) override;
  [[nodiscard]] std::size_t unsentBytes(ConnectionId route) const override;
  [[nodiscard]] std::string addressOf(ConnectionId route) const override;

 private:
  enum class Role : std::uint8_t { Unknown, Peer, Guest };

  struct Connection {
    std::string address;
    Role role = Role::Unknown;
    std::string key;
    std::unique_ptr<Tunnel> tunnel;
    std::unique_ptr<Monitor> handshake;  // Until its key is known.
  };

  void listen();
  void accept();
  bool makeRoom();
  void open(Fd socket, std::string address);
  void authenticate(Socket::Parts request);
  bool admit(ConnectionId route, const std::string& key);
  void receive(ConnectionId route, Packet packet) const;
  void noteEnd(ConnectionId route);
  void removeEnded();
  void expireUnauthenticated();
  // Null if it has ended.
  [[nodiscard]] Tunnel* tunnelOf(ConnectionId route) const;

  const SocketContext& local_;
  PeerHandlers peers_;
  Handlers guests_;
  std::string guestKey_;
  Socket zap_;
  Fd socket_;
  ConnectionId lastRoute_;
  std::map<ConnectionId, Connection> connections_;
  std::map<ConnectionId, SteadyTime> unauthenticated_;  // When each came; the oldest is first.
  std::vector<ConnectionId> ended_;
  Timer removal_{local_.loop};
  Timer expiry_{local_.loop};
  Timer pause_{local_.loop};
};

}  // namespace ferry::link
