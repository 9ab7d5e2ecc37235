// Accepts the connections that peers, and commands on other hosts, dial. Private to this folder.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "gateway/link/guests.h"
#include "gateway/link/links.h"
#include "gateway/link/tunnel.h"

namespace ferry::link {

// A connection is a stranger's until its key is a peer's, or allow() is called for it. Strangers
// are bounded in number, bytes and time.
class Listener final : public Guests {
 public:
  // Keys are in hex. No handler may destroy the listener.
  struct PeerHandlers {
    std::function<bool(const std::string& key)> admits;
    std::function<void(const std::string& key, Route route, std::string_view frame)> received;
    std::function<void(Route route)> closed;
    std::function<void(RefusedFor cause, const std::string& what)> refused;
  };

  // Throws std::runtime_error if it cannot listen.
  Listener(const Local& local, const std::string& address, PeerHandlers handlers);
  ~Listener() override;

  // Also those of peers that have sent nothing yet, and those whose handshake is under way.
  void closeAllButGuests();

  void welcome(Handlers handlers) override { guests_ = std::move(handlers); }
  void allow(Route guest, std::size_t bytes) override;
  bool send(Route route, std::string_view frame) override;
  void close(Route route) override;
  [[nodiscard]] std::size_t unsentBytes(Route route) const override;
  [[nodiscard]] std::string addressOf(Route route) const override;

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
  bool admit(Route route, const std::string& key);
  void receive(Route route, std::string_view frame) const;
  void noteEnd(Route route);
  void bury();
  void expireStrangers();
  // Null if it has ended.
  [[nodiscard]] Tunnel* tunnelOf(Route route) const;

  const Local& local_;
  PeerHandlers peers_;
  Handlers guests_;
  std::string guestKey_;
  Socket gate_;
  Fd socket_;
  Route lastRoute_;
  std::map<Route, Connection> connections_;
  std::map<Route, SteadyTime> strangers_;  // When each came, so the first is the oldest.
  std::vector<Route> ended_;
  Timer burial_{local_.loop};
  Timer expiry_{local_.loop};
  Timer pause_{local_.loop};
};

}  // namespace ferry::link
