#include "gateway/link/tunnel.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "platform/host.h"

namespace ferry::link {
namespace {

constexpr std::size_t kBytesPerRead = 128 * bounds::kKiB;
constexpr int kReadsPerTurn = 16;

bool wouldBlock() { return errno == EAGAIN || errno == EINTR; }

bool isOurOwn(const Fd& connection) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
         credentials.pid == ::getpid();
}

Fd listenAbstract(const std::string& name) {
  Fd socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(sizeof address.sun_family + 1 + name.size());
  checked(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), size), "bind");
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

}  // namespace

Tunnel::Tunnel(const SocketContext& local, Fd connection, Handlers handlers)
    : loop_(local.loop),
      handlers_(std::move(handlers)),
      outer_{std::move(connection)},
      socket_(local, zmq::socket_type::dealer, kPacketParts, [this](Socket::Parts parts) {
        if (!hasEnded()) handlers_.received(packetOf(parts));
      }) {}

Tunnel::~Tunnel() { closeAll(); }

// ZeroMQ connects and we accept, because its own accept() aborts the process when descriptors run
// out.
void Tunnel::open() {
  const std::string name = fmt::format("ferry-{:x}", randomNumber());
  innerListener_ = listenAbstract(name);
  loop_.watch(innerListener_.get(), EPOLLIN, [this] { join(); });
  socket_.raw().set(zmq::sockopt::reconnect_ivl, -1);
  socket_.connect("ipc://@" + name);
}

void Tunnel::join() {
  Fd inner(::accept4(innerListener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!inner && !wouldBlock()) return end();
  if (!inner || !isOurOwn(inner)) return;
  loop_.unwatch(innerListener_.get());
  innerListener_ = Fd();
  inner_.fd = std::move(inner);
  pump();
}

void Tunnel::end() {
  if (hasEnded()) return;
  closeAll();
  handlers_.ended();
}

void Tunnel::closeAll() {
  for (Fd* fd : {&outer_.fd, &inner_.fd, &innerListener_}) {
    loop_.unwatch(fd->get());
    *fd = Fd();
  }
}

void Tunnel::send(Packet packet) {
  unsent_ += packet.bytes.size();
  socket_.sendPacket(packet);
}

void Tunnel::pump() {
  // Outgoing bytes are copied first, so that a refusal is sent before the connection ends.
  if (!carry(inner_, outer_) || !carry(outer_, inner_)) return end();
  watch(inner_, outer_);
  watch(outer_, inner_);
}

bool Tunnel::carry(Side& from, Side& to) {
  std::string_view rest = to.backlog;
  if (!rest.empty() && !write(to, rest)) return false;
  to.backlog = std::string(rest);
  std::array<char, kBytesPerRead> buffer;
  for (int i = 0; i < kReadsPerTurn && to.backlog.empty(); ++i) {
    const ssize_t count = ::recv(from.fd.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count <= 0) return count < 0 && wouldBlock();
    rest = {buffer.data(), static_cast<std::size_t>(count)};
    if (&from == &outer_ && allowance_ != kNoBound) {
      if (rest.size() > allowance_) return false;
      allowance_ -= rest.size();
    }
    if (!write(to, rest)) return false;
    to.backlog = rest;
  }
  return true;
}

bool Tunnel::write(Side& to, std::string_view& bytes) {
  const ssize_t count =
      ::send(to.fd.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count < 0) return wouldBlock();
  bytes.remove_prefix(static_cast<std::size_t>(count));
  if (&to == &outer_) unsent_ -= std::min(unsent_, static_cast<std::size_t>(count));
  return true;
}

void Tunnel::watch(Side& side, const Side& other) {
  std::uint32_t wanted = 0;
  if (other.backlog.empty()) wanted |= EPOLLIN;
  if (!side.backlog.empty()) wanted |= EPOLLOUT;
  if (std::exchange(side.watched, wanted) == wanted) return;
  // With no events wanted, epoll would still report a hang-up in every turn, so the watch is
  // removed.
  if (wanted == 0) return loop_.unwatch(side.fd.get());
  loop_.watch(side.fd.get(), wanted, [this] { pump(); });
}

}  // namespace ferry::link
