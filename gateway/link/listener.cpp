#include "gateway/link/listener.h"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <system_error>

#include "gateway/link/addresses.h"
#include "gateway/link/guest_protocol.h"
#include "platform/host.h"
#include "platform/text.h"

namespace ferry::link {
namespace {

// The parts of a ZAP request (ZeroMQ RFC 27) for CURVE.
constexpr std::size_t kZapId = 1;
constexpr std::size_t kZapDomain = 2;
constexpr std::size_t kZapMechanism = 5;
constexpr std::size_t kZapKey = 6;
constexpr std::size_t kZapParts = 7;

// ZMQ_ZAP_ENFORCE_DOMAIN, which libzmq has though its header hides it: without it, a missing ZAP
// handler would admit every key.
constexpr zmq::sockopt::integral_option<93, int, true> kEnforceZap;

// Room for a handshake and a credential.
constexpr std::size_t kUnauthenticatedBytes = 8 * bounds::kKiB;
constexpr Seconds kUnauthenticatedTime{10};
// When too many connections are unauthenticated, one that is this old is closed to admit the next.
constexpr Seconds kUnauthenticatedGrace{1};
constexpr Millis kPause{20};
constexpr int kAcceptsPerTurn = 32;

// Each such connection takes up to seven descriptors.
std::size_t mostUnauthenticated() {
  return static_cast<std::size_t>(std::clamp(::sysconf(_SC_OPEN_MAX) / 64, 4L, 256L));
}

void setOption(const Fd& socket, int level, int option, int value) {
  checked(::setsockopt(socket.get(), level, option, &value, sizeof value), "setsockopt");
}

Fd listenAt(const Endpoint& endpoint) {
  const int type = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
  Fd socket(checked(::socket(endpoint.address.ss_family, type, 0), "socket"));
  setOption(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (endpoint.ipv6) setOption(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  const auto* address = reinterpret_cast<const sockaddr*>(&endpoint.address);
  checked(::bind(socket.get(), address, endpoint.addressSize), "bind");
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

void setTcpOptions(const Fd& socket) {
  setOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  setOption(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  setOption(socket, IPPROTO_TCP, TCP_KEEPIDLE, kKeepAliveIdleSeconds);
  setOption(socket, IPPROTO_TCP, TCP_KEEPINTVL, kKeepAliveIntervalSeconds);
  setOption(socket, IPPROTO_TCP, TCP_KEEPCNT, kKeepAliveProbes);
  setOption(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, kSilenceMillis);
}

std::string numericHost(const sockaddr_storage& address, socklen_t size) {
  std::array<char, NI_MAXHOST> host{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&address), size, host.data(), host.size(),
                nullptr, 0, NI_NUMERICHOST);
  return host.data();
}

}  // namespace

Listener::Listener(const SocketContext& local, const std::string& address, PeerHandlers handlers)
    : local_(local),
      peers_(std::move(handlers)),
      guestKey_(toHex(bytesOf(guest::kPublicKey))),
      zap_(local, zmq::socket_type::rep, kZapParts, [this](auto parts) { authenticate(parts); }) {
  const auto cannotListen = [&](std::string_view why) {
    return std::runtime_error(fmt::format("cannot listen on {}: {}", address, why));
  };
  const Resolved resolved = resolve(address);
  if (resolved.endpoints.empty()) throw cannotListen(resolved.problem);
  try {
    socket_ = listenAt(resolved.endpoints.front());
  } catch (const std::system_error& error) {
    throw cannotListen(error.code().message());
  }
  zap_.bind("inproc://zeromq.zap.01");
  listen();
}

Listener::~Listener() { local_.loop.unwatch(socket_.get()); }

void Listener::listen() {
  local_.loop.watch(socket_.get(), EPOLLIN, [this] { accept(); });
}

void Listener::accept() {
  try {
    for (int i = 0; makeRoom(); ++i) {
      if (i == kAcceptsPerTurn) return;
      sockaddr_storage from{};
      socklen_t size = sizeof from;
      Fd socket(::accept4(socket_.get(), reinterpret_cast<sockaddr*>(&from), &size,
                          SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (!socket && errno == EAGAIN) return;
      if (!socket) throwErrno("accept");
      open(std::move(socket), numericHost(from, size));
    }
  } catch (const std::exception& error) {  // Out of descriptors, which may pass.
    peers_.refused(RefusedFor::Other, fmt::format("cannot take a connection: {}", error.what()));
  }
  local_.loop.unwatch(socket_.get());
  pause_.start(kPause, [this] { listen(); });
}

bool Listener::makeRoom() {
  if (unauthenticated_.size() < mostUnauthenticated()) return true;
  const auto [oldest, since] = *unauthenticated_.begin();
  if (steadyNow() < since + kUnauthenticatedGrace) return false;
  close(oldest);
  return true;
}

void Listener::open(Fd socket, std::string address) {
  setTcpOptions(socket);
  const ConnectionId route = lastRoute_ = lastRoute_.next();
  Connection connection{.address = std::move(address)};
  connection.tunnel = std::make_unique<Tunnel>(
      local_, std::move(socket),
      Tunnel::Handlers{.received = [this, route](Packet packet) { receive(route, packet); },
                       .ended = [this, route] { noteEnd(route); }});
  Tunnel& tunnel = *connection.tunnel;
  zmq::socket_t& raw = tunnel.socket().raw();
  setPeerOptions(raw);
  raw.set(zmq::sockopt::curve_server, true);
  raw.set(zmq::sockopt::curve_secretkey, bytesOf(local_.secretKey));
  // The domain comes back in the ZAP request, and so names the connection.
  raw.set(zmq::sockopt::zap_domain, std::to_string(route.value));
  raw.set(kEnforceZap, true);
  connection.handshake = std::make_unique<Monitor>(
      local_, tunnel.socket(), ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL, [this](int, int failure) {
        if (failure == ZMQ_PROTOCOL_ERROR_ZMTP_CRYPTOGRAPHIC) {
          peers_.refused(RefusedFor::Key, "someone dialled with a wrong KEY for this cluster");
        } else {
          peers_.refused(RefusedFor::Other, "someone dialled who does not speak Ferry's protocol");
        }
      });
  tunnel.allow(kUnauthenticatedBytes);
  tunnel.open();
  connections_.emplace(route, std::move(connection));
  unauthenticated_.emplace(route, steadyNow());
  if (!expiry_.running()) expireUnauthenticated();
}

void Listener::authenticate(Socket::Parts request) {
  const bool curve =
      request.size() == kZapParts && request[kZapMechanism].to_string_view() == "CURVE";
  const std::string_view domain = request[kZapDomain].to_string_view();
  ConnectionId route;
  std::from_chars(domain.begin(), domain.end(), route.value);
  const bool admitted = curve && admit(route, toHex(request[kZapKey].to_string_view()));
  zap_.send({"1.0", request[kZapId].to_string_view(), admitted ? "200" : "400", "", "", ""});
}

bool Listener::admit(ConnectionId route, const std::string& key) {
  if (tunnelOf(route) == nullptr) return false;
  Connection& connection = connections_.at(route);
  connection.key = key;
  connection.handshake.reset();
  if (key == guestKey_) {
    if (guests_.received) connection.role = Role::Guest;
  } else if (peers_.admits(key)) {
    connection.role = Role::Peer;
    connection.tunnel->allow(Tunnel::kNoBound);
    unauthenticated_.erase(route);
  } else {
    peers_.refused(RefusedFor::Key,
                   fmt::format("{} dialled with the key {}, which no Peer section has",
                               connection.address, key));
  }
  return connection.role != Role::Unknown;
}

void Listener::receive(ConnectionId route, Packet packet) const {
  const Connection& connection = connections_.at(route);
  if (connection.role == Role::Peer) peers_.received(connection.key, route, packet);
  if (connection.role == Role::Guest && packet.header.empty())
    guests_.received(route, packet.bytes);
}

void Listener::noteEnd(ConnectionId route) {
  unauthenticated_.erase(route);
  ended_.push_back(route);
  if (!removal_.running()) removal_.start(Millis(0), [this] { removeEnded(); });
}

void Listener::removeEnded() {
  for (const ConnectionId route : std::exchange(ended_, {})) {
    const auto entry = connections_.extract(route);
    const Connection& connection = entry.mapped();
    if (connection.handshake) connection.handshake->catchUp();
    if (connection.role == Role::Peer) peers_.closed(route);
    if (connection.role == Role::Guest) guests_.left(route);
  }
}

void Listener::expireUnauthenticated() {
  while (!unauthenticated_.empty()) {
    const auto [oldest, since] = *unauthenticated_.begin();
    const Millis left = since + kUnauthenticatedTime - steadyNow();
    if (left > Millis(0)) return expiry_.start(left, [this] { expireUnauthenticated(); });
    close(oldest);
  }
}

Tunnel* Listener::tunnelOf(ConnectionId route) const {
  const auto found = connections_.find(route);
  if (found == connections_.end() || found->second.tunnel->hasEnded()) return nullptr;
  return found->second.tunnel.get();
}

void Listener::allow(ConnectionId guest, std::size_t bytes) {
  unauthenticated_.erase(guest);
  if (Tunnel* tunnel = tunnelOf(guest)) tunnel->allow(bytes + kUnauthenticatedBytes);
}

bool Listener::send(ConnectionId route, std::string_view frame) {
  return sendPacket(route, {.bytes = frame});
}

bool Listener::sendPacket(ConnectionId route, Packet packet) {
  Tunnel* tunnel = tunnelOf(route);
  if (tunnel != nullptr) tunnel->send(packet);
  return tunnel != nullptr;
}

bool Listener::hasFreshBytes(ConnectionId route, Millis within) const {
  const Tunnel* tunnel = tunnelOf(route);
  return tunnel != nullptr && tunnel->hasFreshBytes(within);
}

void Listener::close(ConnectionId route) {
  if (Tunnel* tunnel = tunnelOf(route)) tunnel->end();
}

void Listener::closeAllButGuests() {
  for (const auto& [route, connection] : connections_) {
    if (connection.role != Role::Guest) close(route);
  }
}

std::size_t Listener::unsentBytes(ConnectionId route) const {
  const Tunnel* tunnel = tunnelOf(route);
  return tunnel == nullptr ? 0 : tunnel->unsentBytes();
}

std::string Listener::addressOf(ConnectionId route) const {
  const auto found = connections_.find(route);
  return found == connections_.end() ? "" : found->second.address;
}

}  // namespace ferry::link
