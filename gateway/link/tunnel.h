// One accepted TCP connection, with a ZeroMQ socket of its own. Private to this folder.
#pragma once

#include <limits>
#include <string>

#include "gateway/link/socket.h"

namespace ferry::link {

// ZeroMQ can neither end one of its connections nor bound what arrives on it: the parts of an
// unfinished message pile up without limit. So the bytes pass through here first.
class Tunnel {
 public:
  static constexpr std::size_t kNoBound = std::numeric_limits<std::size_t>::max();

  // Neither may destroy the tunnel.
  struct Handlers {
    std::function<void(std::string_view frame)> received;
    std::function<void()> ended;  // The last call.
  };

  // Throws std::exception if descriptors have run out, and so does open().
  Tunnel(const Local& local, Fd connection, Handlers handlers);
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel();

  // For options, which must be set before open().
  Socket& socket() { return socket_; }
  void open();
  void end();
  [[nodiscard]] bool hasEnded() const { return !outer_.fd; }

  // It ends if more than this arrives from now on.
  void allow(std::size_t bytes) { allowance_ = bytes; }

  void send(std::string_view frame);
  // Of the frames sent, roughly how much the network has not yet taken.
  [[nodiscard]] std::size_t unsentBytes() const { return unsent_; }

 private:
  struct Side {
    Fd fd;
    std::string backlog;  // What it has had no room for.
    std::uint32_t watched = 0;
  };

  void join();
  void pump();
  // False once either side has closed.
  bool carry(Side& from, Side& to);
  // Drops from `bytes` what was written. False if the side has closed.
  bool write(Side& to, std::string_view& bytes);
  void watch(Side& side, const Side& other);
  void closeAll();

  EventLoop& loop_;
  Handlers handlers_;
  Side outer_;
  Side inner_;
  Fd meetingPoint_;  // Listens until ZeroMQ has dialled it.
  std::size_t allowance_ = 0;
  std::size_t unsent_ = 0;
  Socket socket_;
};

}  // namespace ferry::link
