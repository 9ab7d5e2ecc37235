// Accepts connections and gathers their requests. cpp-httplib's own loop would give a thread to
// each connection, and bound neither the size of a request's head nor the time that it may take.
#include "gateway/web/http_server.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <system_error>

#include <stdexcept>
#include "gateway/link/addresses.h"
#include "gateway/web/http_protocol.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"
#include "schema/bounds.h"

namespace ferry::web {
namespace {

constexpr std::size_t kHeadBytes = 8 * bounds::kKiB;
constexpr Seconds kPatience{2};
constexpr std::size_t kMostConnections = 128;
constexpr std::size_t kMostWaiting = 64;
constexpr std::size_t kHandlerThreads = 4;
// Input after the head is read and discarded, up to this bound. Closing with input unread would
// reset the connection, and the client might miss its answer.
constexpr std::size_t kMostDiscarded = bounds::kMiB;

Fd listenAt(const std::string& address) {
  const link::Resolved resolved = link::resolve(address);
  if (resolved.endpoints.empty())
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, resolved.problem));
  for (const link::Endpoint& endpoint : resolved.endpoints) {
    Fd socket(::socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket) continue;
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const auto* where = reinterpret_cast<const sockaddr*>(&endpoint.address);
    if (::bind(socket.get(), where, endpoint.addressSize) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0)
      return socket;
  }
  throwErrno("cannot listen on " + address);
}

// If the client does not read, the send ends at the socket's timeout.
void sendLast(const Fd& socket, std::string_view bytes) {
  std::ignore = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  ::shutdown(socket.get(), SHUT_WR);
}

void refuse(const Fd& socket, std::string_view status) {
  sendLast(socket,
           fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status));
}

}  // namespace

class HttpServer::Acceptor {
 public:
  Acceptor(const std::string& address, Handler handler)
      : socket_(listenAt(address)), protocol_(std::move(handler), kHandlerThreads) {
    listen();
    thread_ = std::jthread([this](const std::stop_token& stop) {
      const std::stop_callback wake(stop, [this] { loop_.post([] {}); });
      while (!stop.stop_requested()) loop_.runOnce();
    });
  }

 private:
  using Number = std::uint64_t;

  struct Connection {
    Connection(EventLoop& loop, Fd accepted)
        : socket(std::make_shared<Fd>(std::move(accepted))), deadline(loop) {}

    std::shared_ptr<const Fd> socket;  // Shared with the thread that answers.
    Timer deadline;
    std::string head;
    std::size_t received = 0;
    bool taken = false;  // The request has been refused, or passed to a handler.
  };

  void listen() {
    loop_.watch(socket_.get(), EPOLLIN, [this] { accept(); });
  }

  void accept() {
    Fd socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (errno == EAGAIN) return;
      loop_.unwatch(socket_.get());
      return pause_.start(Millis(100), [this] { listen(); });
    }
    const timeval timeout{.tv_sec = kPatience.count()};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    if (connections_.size() == kMostConnections) expire(connections_.begin()->first);
    const Number number = ++accepted_;
    Connection& connection =
        connections_.try_emplace(number, loop_, std::move(socket)).first->second;
    loop_.watch(connection.socket->get(), EPOLLIN, [this, number] { read(number); });
    connection.deadline.start(kPatience, [this, number] { expire(number); });
  }

  void read(Number number) {
    Connection& connection = connections_.at(number);
    std::array<char, kHeadBytes> bytes{};
    const ssize_t count =
        ::recv(connection.socket->get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return;
    if (count <= 0) return forget(number);
    connection.received += static_cast<std::size_t>(count);
    if (connection.received > kMostDiscarded) return forget(number);
    if (connection.taken) return;
    std::string& head = connection.head.append(bytes.data(), static_cast<std::size_t>(count));
    const bool whole = std::min(head.find("\n\r\n"), head.find("\n\n")) < kHeadBytes;
    connection.taken = whole || head.size() >= kHeadBytes;
    if (whole) return handOn(connection);
    if (connection.taken) refuse(*connection.socket, "431 Request Header Fields Too Large");
  }

  void handOn(Connection& connection) {
    if (waiting_ >= kMostWaiting) return refuse(*connection.socket, "503 Service Unavailable");
    ++waiting_;
    handlers_.run([this, socket = connection.socket, head = std::move(connection.head)] {
      try {
        sendLast(*socket, protocol_.respondTo(head));
      } catch (const std::system_error&) {
        refuse(*socket, "503 Service Unavailable");
      }
      --waiting_;
    });
  }

  void expire(Number number) {
    if (const Connection& connection = connections_.at(number); !connection.taken)
      refuse(*connection.socket, "408 Request Timeout");
    forget(number);
  }

  void forget(Number number) {
    loop_.unwatch(connections_.at(number).socket->get());
    connections_.erase(number);
  }

  Fd socket_;
  HttpProtocol protocol_;
  EventLoop loop_;
  Timer pause_{loop_};
  Number accepted_ = 0;
  std::map<Number, Connection> connections_;
  std::atomic<std::size_t> waiting_ = 0;
  WorkerPool handlers_{kHandlerThreads};
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& address, Handler handler)
    : acceptor_(std::make_unique<Acceptor>(address, std::move(handler))) {}

HttpServer::~HttpServer() = default;

}  // namespace ferry::web
