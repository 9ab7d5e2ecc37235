// Serves HTTP/1.1, with or without TLS, on a thread of its own. No connection holds a thread, so a
// slow client holds up nobody. docs/admin/monitoring.md states the bounds.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "gateway/web/http/messages.h"
#include "platform/event_loop.h"

namespace ferry::web {

class HttpConnection;
class HttpServerState;

// The means to answer one request, with either respond() or beginStream(). Any thread may use it,
// for as long as the server lives. Calls for a client that has left do nothing, and callbacks come
// on the server's owner's loop.
class HttpExchange {
 public:
  HttpExchange(HttpServerState& server, std::weak_ptr<HttpConnection> connection,
               std::shared_ptr<const std::atomic<std::size_t>> unsent)
      : server_(&server), connection_(std::move(connection)), unsent_(std::move(unsent)) {}

  // `done` is called once. If it gets nothing, the body was bad or too slow or too large, and the
  // request has been answered.
  void readBody(std::size_t mostBytes, std::function<void(std::optional<std::string>)> done) const;

  // `held` is kept until the response has been written, or the connection has ended.
  void respond(HttpResponse response, std::shared_ptr<void> held = {}) const;

  // The response's body is the stream's first piece. `closed` is called once, however it ends.
  void beginStream(HttpResponse response, std::function<void()> closed) const;
  void send(std::string bytes) const;
  // The same without a copy, for bytes that go to many clients.
  void send(std::shared_ptr<const std::string> bytes) const;
  void endStream() const;
  // Ends the connection in such a way that the client sees that the stream is incomplete.
  void breakStream() const;
  // Whether so much is unsent that the stream should wait.
  [[nodiscard]] bool isCongested() const;

 private:
  void post(std::function<void(HttpConnection&)> step, std::function<void()> ifGone = {}) const;

  HttpServerState* server_;
  std::weak_ptr<HttpConnection> connection_;
  std::shared_ptr<const std::atomic<std::size_t>> unsent_;
};

struct TlsFiles {
  std::string certificate;  // PEM, with its chain. Empty: no TLS.
  std::string key;
};

class HttpServer {
 public:
  // Is called on `owner` when a request's head has arrived.
  using Handler = std::function<void(HttpRequest, HttpExchange)>;

  HttpServer(EventLoop& owner, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // Takes a listening Unix socket.
  void listenLocally(Fd socket);

  // Serves TCP at `host:port`, or nowhere if that is empty. If only the certificate's files have
  // changed, connections go on. Throws std::runtime_error, and then serves TCP only if it goes on
  // with its former certificate.
  void listenAt(const std::string& address, const TlsFiles& tls);

  // After this nothing more is posted to the owner.
  void stop();

  // A bound on connections, from the limit on open files.
  static std::size_t mostConnections();

 private:
  std::unique_ptr<HttpServerState> state_;
};

}  // namespace ferry::web
