#include "gateway/link/socket.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <cstring>

#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry::link {
namespace {

constexpr std::size_t kMessagesPerTurn = 256;
constexpr std::size_t kBytesPerTurn = 4 * bounds::kMiB;

template <class Call>
auto despiteSignals(const Call& call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

}  // namespace

Socket::Socket(const SocketContext& local, zmq::socket_type type, std::size_t maxParts,
               std::function<void(Parts)> received)
    : loop_(local.loop),
      socket_(local.context, type),
      fd_(socket_.get(zmq::sockopt::fd)),
      maxParts_(maxParts),
      received_(std::move(received)),
      again_(local.loop) {
  socket_.set(zmq::sockopt::linger, 0);
  loop_.watch(fd_, EPOLLIN, [this] { read(); });
}

Socket::~Socket() { loop_.unwatch(fd_); }

void Socket::bind(const std::string& endpoint) {
  despiteSignals([&] { socket_.bind(endpoint); });
  readSoon();
}

void Socket::connect(const std::string& endpoint) {
  despiteSignals([&] { socket_.connect(endpoint); });
  readSoon();
}

void Socket::send(std::initializer_list<std::string_view> parts) {
  std::size_t left = parts.size();
  for (const std::string_view part : parts) {
    const auto more = --left > 0 ? zmq::send_flags::sndmore : zmq::send_flags::none;
    const auto flags = more | zmq::send_flags::dontwait;
    if (!despiteSignals([&] { return socket_.send(zmq::buffer(part), flags); })) break;
  }
  // ZeroMQ's descriptor is edge-triggered, and sending may have consumed the edge for a message
  // that is waiting.
  if (!again_.running() &&
      (despiteSignals([&] { return socket_.get(zmq::sockopt::events); }) & ZMQ_POLLIN) != 0) {
    readSoon();
  }
}

void Socket::read() {
  std::size_t bytes = 0;
  for (std::size_t messages = 0; messages < kMessagesPerTurn && bytes < kBytesPerTurn; ++messages) {
    const std::optional<std::size_t> size = readMessage();
    if (!size) return;
    bytes += *size;
  }
  readSoon();
}

void Socket::readAll() {
  while (readMessage()) {
  }
}

std::optional<std::size_t> Socket::readMessage() {
  std::vector<zmq::message_t> parts;
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (bool more = true; more;) {
    zmq::message_t part;
    if (!despiteSignals([&] { return socket_.recv(part, zmq::recv_flags::dontwait); })) {
      return std::nullopt;
    }
    more = part.more();
    bytes += part.size();
    if (++count <= maxParts_) parts.push_back(std::move(part));
  }
  if (count <= maxParts_) received_(parts);
  return bytes;
}

void Socket::readSoon() {
  again_.start(Millis(0), [this] { read(); });
}

Monitor::Monitor(const SocketContext& local, Socket& watched, int events, Handler handler)
    : watched_(watched),
      events_(local, zmq::socket_type::pair, 2,
              [handler = std::move(handler)](Socket::Parts parts) {
                std::uint16_t event = 0;
                std::int32_t value = 0;
                const std::string_view bytes = parts.front().to_string_view();
                std::memcpy(&event, bytes.data(), sizeof event);
                std::memcpy(&value, bytes.substr(sizeof event).data(), sizeof value);
                handler(event, value);
              }) {
  const std::string endpoint = fmt::format("inproc://monitor-{}", randomNumber());
  // ZeroMQ's I/O thread would block on a full queue of events, and every link with it.
  events_.raw().set(zmq::sockopt::rcvhwm, 0);
  despiteSignals([&] {
    if (zmq_socket_monitor(watched.raw().handle(), endpoint.c_str(), events) != 0) {
      throw zmq::error_t();
    }
  });
  events_.connect(endpoint);
}

// Monitoring must stop first, because ZeroMQ's I/O thread would block on an event that has no
// reader.
Monitor::~Monitor() { zmq_socket_monitor(watched_.raw().handle(), nullptr, 0); }

Packet packetOf(Socket::Parts parts) {
  return {parts.size() == 1 ? std::string_view() : parts.front().to_string_view(),
          parts.back().to_string_view()};
}

bool hasFreshBytes(int connection, Millis within) {
  tcp_info info{};
  socklen_t size = sizeof info;
  return ::getsockopt(connection, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
         Millis(info.tcpi_last_data_recv) <= within;
}

void setPeerOptions(zmq::socket_t& socket) {
  constexpr std::int64_t kCurveOverhead = 33;
  socket.set(zmq::sockopt::maxmsgsize, std::int64_t{bounds::kPeerFrameBytes} + kCurveOverhead);
  // The protocol keeps about 600 frames in flight, and ZeroMQ may treat the queue as full at half
  // of this mark.
  socket.set(zmq::sockopt::sndhwm, 2048);
  // A peer that floods us can make us hold only this many frames; then TCP makes it wait.
  socket.set(zmq::sockopt::rcvhwm, 64);
  socket.set(zmq::sockopt::handshake_ivl, static_cast<int>(kHandshakeTime.count()));
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, kKeepAliveIdleSeconds);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, kKeepAliveIntervalSeconds);
  socket.set(zmq::sockopt::tcp_keepalive_cnt, kKeepAliveProbes);
  socket.set(zmq::sockopt::tcp_maxrt, kSilenceMillis);
}

}  // namespace ferry::link
