// Accepts the connections that peers dial. Private to this folder.
#pragma once

#include <set>

#include "gateway/link/socket.h"

namespace ferry::link {

// One accepted connection.
struct Route {
  std::string id;  // ZeroMQ's routing id.
  int fd = -1;     // All that ZeroMQ says of a connection when it ends.

  auto operator<=>(const Route&) const = default;
};

// 64 hex digits, as in ferry.conf.
std::string toHex(std::string_view key);

class Listener {
 public:
  // Keys are in hex. No handler may destroy the listener.
  struct Handlers {
    std::function<bool(const std::string& key)> admits;
    std::function<void(const std::string& key, const Route& route, std::string_view frame)>
        received;
    std::function<void(int fd)> closed;
    std::function<void(const std::string& what)> refused;
  };

  // Throws std::runtime_error if it cannot listen.
  Listener(const Local& local, const std::string& address, Handlers handlers);

  // Frames outlive their connection, so a frame's route may be gone. May call `closed`.
  bool isOpen(const Route& route);

  // Returns false if the route is gone.
  bool send(const Route& route, std::string_view frame) { return router_.send({route.id, frame}); }

 private:
  void authenticate(Socket::Parts request);
  void receive(Socket::Parts parts) const;
  void onEvent(int event, int value);

  Handlers handlers_;
  std::set<int> openFds_;
  Socket gate_;
  Socket router_;
  Monitor monitor_;
};

}  // namespace ferry::link
