// One accepted TCP connection, with a ZeroMQ socket of its own. Private to this folder.
#pragma once

#include <limits>
#include <string>

#include "gateway/link/socket.h"

namespace ferry::link {

// ZeroMQ can neither end one of its connections nor bound what arrives on it: the parts of an
// unfinished message pile up without limit. So we accept each TCP connection ourselves, and copy
// its bytes to and from ZeroMQ through a Unix socket.
class Tunnel {
 public:
  static constexpr std::size_t kNoBound = std::numeric_limits<std::size_t>::max();

  // Neither handler may destroy the tunnel.
  struct Handlers {
    std::function<void(Packet packet)> received;
    std::function<void()> ended;  // No handler is called after this one.
  };

  // Throws std::exception if descriptors have run out, and so does open().
  Tunnel(const SocketContext& local, Fd connection, Handlers handlers);
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel();

  // For options, which must be set before open().
  Socket& socket() { return socket_; }
  void open();
  void end();
  [[nodiscard]] bool hasEnded() const { return !outer_.fd; }

  // The tunnel ends if more than this many bytes arrive from now on.
  void allow(std::size_t bytes) { allowance_ = bytes; }

  void send(Packet packet);
  [[nodiscard]] bool hasFreshBytes(Millis within) const {
    return link::hasFreshBytes(outer_.fd.get(), within);
  }
  // Returns roughly how many bytes of the frames sent have not yet been written to the network.
  [[nodiscard]] std::size_t unsentBytes() const { return unsent_; }

 private:
  struct Side {
    Fd fd;
    std::string backlog;  // Bytes that wait until this side can be written to.
    std::uint32_t watched = 0;
  };

  void join();
  void pump();
  // Copies what is available. Returns false if either side has closed, or the allowance is
  // exceeded.
  bool carry(Side& from, Side& to);
  // Removes from `bytes` what was written. Returns false if the side has closed.
  bool write(Side& to, std::string_view& bytes);
  void watch(Side& side, const Side& other);
  void closeAll();

  EventLoop& loop_;
  Handlers handlers_;
  Side outer_;
  Side inner_;
  Fd innerListener_;  // Listens until ZeroMQ has connected.
  std::size_t allowance_ = 0;
  std::size_t unsent_ = 0;
  Socket socket_;
};

}  // namespace ferry::link
