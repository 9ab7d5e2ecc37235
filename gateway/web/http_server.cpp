// cpp-httplib parses requests and writes responses. Its own loop is not used: that gives a thread
// to each connection, and bounds neither the size of a request's head nor the time that it may
// take.
#include "gateway/web/http_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <httplib.h>
#include <sys/epoll.h>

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
// Closing with input unread would reset the connection, and the client might miss its answer.
constexpr std::size_t kMostDiscarded = bounds::kMiB;

class Exchange final : public httplib::Stream {
 public:
  explicit Exchange(std::string_view request) : unread_(request) {}

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  ssize_t read(char* bytes, size_t size) override {
    const std::size_t count = unread_.copy(bytes, size);
    unread_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* bytes, size_t size) override {
    response.append(bytes, size);
    return static_cast<ssize_t>(size);
  }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  [[nodiscard]] socket_t socket() const override { return 0; }

  std::string response;

 private:
  std::string_view unread_;
};

class Protocol final : httplib::Server {
 public:
  explicit Protocol(HttpServer::Handler handler) {
    // The base class ignores it, which the programs that the gateway starts would inherit.
    std::signal(SIGPIPE, SIG_DFL);
    set_default_headers(
        {{"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
          "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"},
         {"Allow", "GET, HEAD"}});
    set_pre_routing_handler([handler = std::move(handler)](const auto& request, auto& response) {
      const HttpResponse answer =
          request.method == "GET" || request.method == "HEAD"
              ? handler({request.path, {request.params.begin(), request.params.end()}})
              : HttpResponse{405, "text/plain", "Nothing can be changed here.\n"};
      response.status = answer.status;
      response.set_content(answer.body, answer.type);
      return HandlerResponse::Handled;
    });
  }

  Fd listenAt(const std::string& address) {
    const std::size_t colon = address.rfind(':');
    std::string host = address.substr(0, colon);
    if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
    // By default it would share the port with whoever has it.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    errno = EADDRNOTAVAIL;
    if (!bind_to_port(host == "*" ? "0.0.0.0" : host, std::stoi(address.substr(colon + 1))))
      throwErrno("cannot listen on " + address);
    Fd socket(svr_sock_.exchange(INVALID_SOCKET));
    checked(::listen(socket.get(), SOMAXCONN), "listen");
    checked(::fcntl(socket.get(), F_SETFL, O_NONBLOCK), "fcntl");
    return socket;
  }

  std::string respondTo(std::string_view head) {
    Exchange exchange(head);
    bool closed = false;
    // Both would let a small request cause much work.
    process_request(exchange, true, closed, [](httplib::Request& request) {
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");
    });
    return std::move(exchange.response);
  }
};

// A client that does not read is given up after the socket's timeout.
void sendLast(const Fd& socket, std::string_view bytes) {
  std::ignore = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  ::shutdown(socket.get(), SHUT_WR);
}

void refuse(const Fd& socket, std::string_view status) {
  sendLast(socket,
           fmt::format("HTTP/1.1 {}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", status));
}

}  // namespace

class HttpServer::Doorway {
 public:
  Doorway(const std::string& address, Handler handler)
      : protocol_(std::move(handler)), socket_(protocol_.listenAt(address)) {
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
    bool taken = false;  // It has been refused, or handed on.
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
      sendLast(*socket, protocol_.respondTo(head));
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

  Protocol protocol_;
  Fd socket_;
  EventLoop loop_;
  Timer pause_{loop_};
  Number accepted_ = 0;
  std::map<Number, Connection> connections_;
  std::atomic<std::size_t> waiting_ = 0;
  WorkerPool handlers_{kHandlerThreads};
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& address, Handler handler)
    : doorway_(std::make_unique<Doorway>(address, std::move(handler))) {}

HttpServer::~HttpServer() = default;

}  // namespace ferry::web
