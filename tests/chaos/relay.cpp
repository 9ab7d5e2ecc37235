#include "tests/chaos/relay.h"

#include <netinet/tcp.h>
#include <poll.h>

#include <array>
#include <system_error>
#include <vector>

#include "tests/support/loopback.h"

namespace ferry::chaos {
namespace {

// How soon the thread notices an order.
constexpr int kPollMillis = 10;

void enable(const Fd& socket, int level, int option) {
  const int on = 1;
  checked(::setsockopt(socket.get(), level, option, &on, sizeof on), "setsockopt");
}

Fd listenLoopback(std::uint16_t port) {
  Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  enable(socket, SOL_SOCKET, SO_REUSEADDR);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "bind");
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

}  // namespace

Relay::Relay(std::uint16_t target)
    : target_(target),
      listener_(listenLoopback(port_.number())),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Relay::hold(bool toTarget, bool fromTarget) {
  holdsToTarget_ = toTarget;
  holdsFromTarget_ = fromTarget;
}

void Relay::cut() {
  refuses_ = true;
  mustClose_ = true;
}

void Relay::mend() {
  refuses_ = false;
  hold(false, false);
}

void Relay::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    awaitTraffic();
    if (mustClose_.exchange(false)) connections_.clear();
    acceptCallers();
    connections_.remove_if([this](Connection& connection) {
      return (!holdsToTarget_ && !carry(connection.caller, connection.target)) ||
             (!holdsFromTarget_ && !carry(connection.target, connection.caller));
    });
  }
}

void Relay::awaitTraffic() const {
  std::vector<pollfd> wanted{{listener_.get(), POLLIN}};
  const auto want = [&](const End& from, const End& to) {
    wanted.push_back(to.unsent.empty() ? pollfd{from.socket.get(), POLLIN}
                                       : pollfd{to.socket.get(), POLLOUT});
  };
  for (const Connection& connection : connections_) {
    if (!holdsToTarget_) want(connection.caller, connection.target);
    if (!holdsFromTarget_) want(connection.target, connection.caller);
  }
  ::poll(wanted.data(), wanted.size(), kPollMillis);
}

void Relay::acceptCallers() {
  while (Fd caller{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    if (refuses_) continue;
    try {
      Fd target = test::connectLoopback(target_);
      enable(caller, IPPROTO_TCP, TCP_NODELAY);
      enable(target, IPPROTO_TCP, TCP_NODELAY);
      connections_.push_back({{std::move(caller)}, {std::move(target)}});
    } catch (const std::system_error&) {
      continue;  // The target is down, which the caller learns from the closed connection.
    }
  }
}

bool Relay::carry(const End& from, End& to) {
  if (to.unsent.empty()) {
    std::array<char, 16384> bytes{};
    const ssize_t got = ::recv(from.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got <= 0) return got < 0 && errno == EAGAIN;
    to.unsent.assign(bytes.data(), static_cast<std::size_t>(got));
  }
  const ssize_t sent =
      ::send(to.socket.get(), to.unsent.data(), to.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  to.unsent.erase(0, static_cast<std::size_t>(sent));
  return true;
}

}  // namespace ferry::chaos
