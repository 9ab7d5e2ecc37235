#include "gateway/web/http/server.h"

#include "gateway/web/http/connection.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <array>
#include <future>
#include <map>
#include <stdexcept>
#include <thread>

#include "gateway/link/addresses.h"
#include "schema/bounds.h"

namespace ferry::web {
namespace {

namespace asio = boost::asio;
using TlsContext = HttpConnection::TlsContext;

constexpr Millis kDeadlineCheckGap{500};
constexpr std::size_t kCongestionBytes = 256 * bounds::kKiB;

Fd openListener(const std::string& address) {
  const link::Resolved resolved = link::resolve(address);
  if (resolved.endpoints.empty())
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, resolved.problem));
  for (const link::Endpoint& endpoint : resolved.endpoints) {
    Fd socket(::socket(endpoint.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!socket) continue;
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const auto* where = reinterpret_cast<const sockaddr*>(&endpoint.address);
    if (::bind(socket.get(), where, endpoint.addressSize) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0)
      return socket;
  }
  throwErrno("cannot listen on " + address);
}

std::shared_ptr<TlsContext> loadTls(const TlsFiles& files) {
  if (files.certificate.empty()) return nullptr;
  auto context = std::make_shared<TlsContext>(TlsContext::tls_server);
  ::SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  // OpenSSL would otherwise ask the terminal for the passphrase of an encrypted key.
  context->set_password_callback([](std::size_t, TlsContext::password_purpose) { return ""; });
  const auto load = [](const char* key, const std::string& path, const auto& use) {
    try {
      use(asio::buffer(readUpTo(openFile(path, O_RDONLY | O_NONBLOCK).get(), bounds::kMiB)));
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("cannot use {} {}: {}", key, path, error.what()));
    }
  };
  load("HTTP_CERT", files.certificate, [&](auto pem) { context->use_certificate_chain(pem); });
  load("HTTP_KEY", files.key, [&](auto pem) { context->use_private_key(pem, TlsContext::pem); });
  if (::SSL_CTX_check_private_key(context->native_handle()) != 1)
    throw std::runtime_error("HTTP_KEY is not the key of HTTP_CERT");
  return context;
}

HttpPeer peerOf(int socket, const sockaddr_storage& from) {
  if (from.ss_family == AF_UNIX) {
    ucred credentials{.uid = static_cast<uid_t>(-1)};
    socklen_t size = sizeof credentials;
    ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size);
    return {.localUser = Uid{credentials.uid}, .address = "the local socket"};
  }
  std::array<char, INET6_ADDRSTRLEN> text{};
  const void* address = &reinterpret_cast<const sockaddr_in&>(from).sin_addr;
  if (from.ss_family == AF_INET6) address = &reinterpret_cast<const sockaddr_in6&>(from).sin6_addr;
  ::inet_ntop(from.ss_family, address, text.data(), text.size());
  const std::string name = text.data();
  return {
      .address = name,
      .isLoopback = name == "::1" || name.starts_with("127.") || name.starts_with("::ffff:127.")};
}

}  // namespace

// All but `owner` and `context` belongs to the server's thread.
class HttpServerState {
 public:
  HttpServerState(EventLoop& ownersLoop, HttpServer::Handler handler)
      : owner(ownersLoop), handler_(std::move(handler)), thread_([this] { context.run(); }) {}

  void stop() {
    context.stop();
    if (thread_.joinable()) thread_.join();
  }

  // Runs the step on the server's thread, and passes on what it throws.
  void await(std::function<void()> step) {
    std::packaged_task<void()> task(std::move(step));
    std::future<void> done = task.get_future();
    asio::post(context, [&task] { task(); });
    done.get();
  }

  void listenLocally(const Fd& socket) { listen(local_, socket); }

  void listenAt(const std::string& address, const TlsFiles& files) {
    const bool isSame = address == address_ && files.certificate.empty() == (tls_ == nullptr);
    if (!isSame) stopListening();
    if (address.empty()) return;
    tls_ = loadTls(files);
    if (isSame) return;
    listen(tcp_, openListener(address));
    address_ = address;
  }

  EventLoop& owner;
  asio::io_context context{1};

 private:
  using Listener = asio::posix::stream_descriptor;

  void listen(Listener& listener, const Fd& socket) {
    listener.assign(checked(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0), "fcntl"));
    mostConnections_ = HttpServer::mostConnections();
    awaitClient(listener);
  }

  void stopListening() {
    if (tcp_.is_open()) tcp_.close();
    address_.clear();
    for (const auto& [number, connection] : std::map(connections_)) {
      if (!connection->peer().localUser) connection->close();
    }
  }

  void awaitClient(Listener& listener) {
    listener.async_wait(Listener::wait_read, [this, &listener](boost::system::error_code error) {
      if (!error && listener.is_open()) accept(listener);
    });
  }

  // The library's own accept would leave the descriptor open in the programs that the gateway
  // starts.
  void accept(Listener& listener) {
    sockaddr_storage from{};
    socklen_t size = sizeof from;
    const int socket = ::accept4(listener.native_handle(), reinterpret_cast<sockaddr*>(&from),
                                 &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0 && errno == EAGAIN) return awaitClient(listener);
    if (socket >= 0) admit(socket, from);
    // Without a pause, a lack of descriptors would keep this thread busy.
    const auto pause =
        std::make_shared<asio::steady_timer>(context, socket < 0 ? Millis(100) : Millis(0));
    pause->async_wait([this, &listener, pause](boost::system::error_code) {
      if (listener.is_open()) accept(listener);
    });
  }

  bool closeOldest(bool (HttpConnection::*qualifies)() const) {
    const auto oldest = std::ranges::find_if(
        connections_, [&](const auto& one) { return std::invoke(qualifies, one.second); });
    if (oldest == connections_.end()) return false;
    oldest->second->close();
    return true;
  }

  void admit(int descriptor, const sockaddr_storage& from) try {
    HttpConnection::Socket socket(context, {from.ss_family, 0}, descriptor);
    if (connections_.size() >= mostConnections_ && !closeOldest(&HttpConnection::isIdle) &&
        !closeOldest(&HttpConnection::waitsForClient))
      return;
    HttpPeer peer = peerOf(descriptor, from);
    const std::shared_ptr<TlsContext> tls = peer.localUser ? nullptr : tls_;
    peer.isEncrypted = tls != nullptr;
    const std::uint64_t number = ++accepted_;
    const auto connection = std::make_shared<HttpConnection>(
        std::move(socket), tls, std::move(peer),
        HttpConnection::Handlers{std::bind_front(&HttpServerState::passOn, this),
                                 [this, number] { connections_.erase(number); }});
    connections_.emplace(number, connection);
    if (!std::exchange(checksDeadlines_, true)) checkDeadlinesLater();
    connection->start();
  } catch (const boost::system::system_error&) {
    // A shortage in the kernel or in OpenSSL costs this client its connection, and no more.
  }

  void passOn(HttpRequest request, HttpConnection& connection) {
    owner.post([this, request = std::move(request),
                exchange = HttpExchange(*this, connection.weak_from_this(),
                                        connection.unsent())]() mutable {
      handler_(std::move(request), std::move(exchange));
    });
  }

  void checkDeadlinesLater() {
    deadlines_.expires_after(kDeadlineCheckGap);
    deadlines_.async_wait([this](boost::system::error_code) {
      for (auto next = connections_.begin(); next != connections_.end();)
        (next++)->second->checkDeadline();
      checksDeadlines_ = !connections_.empty();
      if (checksDeadlines_) checkDeadlinesLater();
    });
  }

  HttpServer::Handler handler_;
  asio::executor_work_guard<asio::io_context::executor_type> work_{context.get_executor()};
  Listener local_{context};
  Listener tcp_{context};
  std::string address_;  // Empty unless `tcp_` listens.
  std::shared_ptr<TlsContext> tls_;
  std::map<std::uint64_t, std::shared_ptr<HttpConnection>> connections_;  // Oldest first.
  std::uint64_t accepted_ = 0;
  std::size_t mostConnections_ = 0;
  asio::steady_timer deadlines_{context};
  bool checksDeadlines_ = false;
  std::jthread thread_;
};

void HttpExchange::post(std::function<void(HttpConnection&)> step,
                        std::function<void()> ifGone) const {
  asio::post(server_->context,
             [connection = connection_, step = std::move(step), ifGone = std::move(ifGone)] {
               if (const auto alive = connection.lock()) return step(*alive);
               if (ifGone) ifGone();
             });
}

void HttpExchange::readBody(std::size_t mostBytes,
                            std::function<void(std::optional<std::string>)> done) const {
  const auto tell = [&owner = server_->owner,
                     done = std::move(done)](std::optional<std::string> body) {
    owner.post([done, body = std::move(body)]() mutable { done(std::move(body)); });
  };
  post([mostBytes, tell](HttpConnection& connection) { connection.readBody(mostBytes, tell); },
       [tell] { tell(std::nullopt); });
}

void HttpExchange::respond(HttpResponse response, std::shared_ptr<void> held) const {
  post([response = std::move(response), held = std::move(held)](HttpConnection& connection) {
    connection.respond(response, held);
  });
}

void HttpExchange::beginStream(HttpResponse response, std::function<void()> closed) const {
  const auto tell = [&owner = server_->owner, closed = std::move(closed)] { owner.post(closed); };
  post([response = std::move(response),
        tell](HttpConnection& connection) { connection.beginStream(response, tell); },
       tell);
}

void HttpExchange::send(std::string bytes) const {
  send(std::make_shared<const std::string>(std::move(bytes)));
}

void HttpExchange::send(std::shared_ptr<const std::string> bytes) const {
  post([bytes = std::move(bytes)](HttpConnection& connection) { connection.send(*bytes); });
}

void HttpExchange::endStream() const {
  post([](HttpConnection& connection) { connection.endStream(true); });
}

void HttpExchange::breakStream() const {
  post([](HttpConnection& connection) { connection.endStream(false); });
}

bool HttpExchange::isCongested() const { return *unsent_ >= kCongestionBytes; }

HttpServer::HttpServer(EventLoop& owner, Handler handler)
    : state_(std::make_unique<HttpServerState>(owner, std::move(handler))) {}

HttpServer::~HttpServer() { stop(); }

void HttpServer::stop() { state_->stop(); }

void HttpServer::listenLocally(Fd socket) {
  state_->await([&] { state_->listenLocally(socket); });
}

void HttpServer::listenAt(const std::string& address, const TlsFiles& tls) {
  state_->await([&] { state_->listenAt(address, tls); });
}

std::size_t HttpServer::mostConnections() {
  constexpr rlim_t kMostOfAll = 8192;
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  return std::min(limit.rlim_cur / 4, kMostOfAll);
}

}  // namespace ferry::web
