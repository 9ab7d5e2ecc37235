#include "tests/support/relay.h"

#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <system_error>
#include <vector>

#include "tests/support/loopback.h"

namespace ferry::test {
namespace {

// How soon the thread notices an order.
constexpr Millis kLongestPoll{10};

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

Relay::Relay(std::uint16_t target, Millis delay)
    : target_(target),
      delay_(delay),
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
      if (connection.number <= silentUpTo_) return false;
      return (!holdsToTarget_ &&
              !carry(connection.caller, connection.target, toTargetBusyUntil_)) ||
             (!holdsFromTarget_ &&
              !carry(connection.target, connection.caller, fromTargetBusyUntil_));
    });
  }
}

void Relay::awaitTraffic() const {
  std::vector<pollfd> wanted{{listener_.get(), POLLIN}};
  Clock::time_point until = Clock::now() + kLongestPoll;
  const auto want = [&](const End& from, const End& to) {
    if (isDue(to)) return wanted.push_back({to.socket.get(), POLLOUT});
    wanted.push_back({from.socket.get(), POLLIN});
    if (!to.unsent.empty()) until = std::min(until, to.unsent.front().due);
  };
  for (const Connection& connection : connections_) {
    if (connection.number <= silentUpTo_) continue;
    if (!holdsToTarget_) want(connection.caller, connection.target);
    if (!holdsFromTarget_) want(connection.target, connection.caller);
  }
  const timespec patience{0, std::max(until - Clock::now(), Clock::duration(0)).count()};
  ::ppoll(wanted.data(), wanted.size(), &patience, nullptr);
}

void Relay::acceptCallers() {
  while (Fd caller{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    if (refuses_) continue;
    try {
      Fd target = connectLoopback(target_);
      enable(caller, IPPROTO_TCP, TCP_NODELAY);
      enable(target, IPPROTO_TCP, TCP_NODELAY);
      connections_.push_back({{std::move(caller)}, {std::move(target)}, ++accepted_});
    } catch (const std::system_error&) {
      continue;  // The target is down, which the caller learns from the closed connection.
    }
  }
}

void Relay::enqueue(std::string_view bytes, End& to, Clock::time_point& busyUntil) {
  constexpr std::size_t kPacketBytes = 1400;
  const std::size_t rate = bytesPerSecond_;
  to.unsentBytes += bytes.size();
  mostWaiting_ = std::max<std::size_t>(mostWaiting_, to.unsentBytes);
  if (rate == 0) return to.unsent.push_back({Clock::now() + delay_, std::string(bytes)});
  for (std::size_t at = 0; at < bytes.size(); at += kPacketBytes) {
    const std::string_view packet = bytes.substr(at, kPacketBytes);
    busyUntil = std::max(busyUntil, Clock::now()) +
                Clock::duration(Seconds(std::ssize(packet))) / static_cast<Clock::rep>(rate);
    to.unsent.push_back({busyUntil + delay_, std::string(packet)});
  }
}

bool Relay::carry(const End& from, End& to, Clock::time_point& busyUntil) {
  if (!isDue(to)) {
    std::array<char, 16384> bytes{};
    const ssize_t got = ::recv(from.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (got <= 0) return got < 0 && errno == EAGAIN;
    enqueue({bytes.data(), static_cast<std::size_t>(got)}, to, busyUntil);
  }
  if (!isDue(to)) return true;
  std::string& bytes = to.unsent.front().bytes;
  const ssize_t sent =
      ::send(to.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN;
  bytes.erase(0, static_cast<std::size_t>(sent));
  to.unsentBytes -= static_cast<std::size_t>(sent);
  carried_ += static_cast<std::size_t>(sent);
  if (bytes.empty()) to.unsent.pop_front();
  return true;
}

}  // namespace ferry::test
