// One client's connection to the HttpServer, which only the server's thread may use. It carries one
// request at a time.
#pragma once

// Boost 1.74 uses std::exchange without including this.
#include <utility>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include <atomic>
#include <functional>
#include <memory>

#include "gateway/web/http/messages.h"

namespace ferry::web {

class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  using Socket = boost::asio::generic::stream_protocol::socket;
  using TlsContext = boost::asio::ssl::context;

  struct Handlers {
    std::function<void(HttpRequest, HttpConnection&)> requested;
    std::function<void()> closed;
  };

  // `tls` may be null.
  HttpConnection(Socket socket, std::shared_ptr<TlsContext> tls, HttpPeer peer, Handlers handlers);

  void start();
  // Call it about every second.
  void checkDeadline();
  void close();

  // Whether it waits for a request, or has had its last answer.
  [[nodiscard]] bool isIdle() const { return phase_ == Phase::Head || phase_ == Phase::Closing; }
  // Whether the client has yet to send a body, or to take a response that is not a stream.
  [[nodiscard]] bool waitsForClient() const {
    return phase_ == Phase::Body || phase_ == Phase::Answering;
  }
  [[nodiscard]] const HttpPeer& peer() const { return peer_; }
  [[nodiscard]] std::shared_ptr<const std::atomic<std::size_t>> unsent() const { return unsent_; }

  // As in HttpExchange.
  void readBody(std::size_t mostBytes, std::function<void(std::optional<std::string>)> done);
  void respond(const HttpResponse& response, std::shared_ptr<void> held);
  void beginStream(const HttpResponse& response, std::function<void()> closed);
  void send(std::string_view bytes);
  void endStream(bool isWhole);

 private:
  enum class Phase : std::uint8_t { Head, Asked, Body, Answering, Streaming, Closing, Closed };
  using Parser = boost::beast::http::request_parser<boost::beast::http::string_body>;

  void afterHandshake(boost::system::error_code error);
  void awaitRequest(Seconds patience);
  void read();
  void parse();
  void passHeadOn();
  void refuse(int status, std::string_view words);
  [[nodiscard]] std::string headOf(const HttpResponse& response, std::string_view framing) const;
  void write(std::string_view bytes);
  void writeMore();
  void afterLastWrite();

  Socket socket_;
  std::shared_ptr<TlsContext> tlsContext_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
  HttpPeer peer_;
  Handlers handlers_;
  Phase phase_ = Phase::Head;
  SteadyTime readDeadline_ = SteadyTime::max();
  SteadyTime writeDeadline_ = SteadyTime::max();

  boost::beast::flat_buffer input_;
  bool isReading_ = false;
  std::optional<Parser> parser_;
  std::size_t mostBodyBytes_ = 0;
  std::function<void(std::optional<std::string>)> bodyRead_;
  bool wantsOnlyHead_ = false;
  bool knowsChunks_ = false;
  bool keepsAlive_ = false;

  std::string writing_;
  std::size_t written_ = 0;
  std::string queued_;  // It follows `writing_`, which must not move while it is written.
  std::shared_ptr<std::atomic<std::size_t>> unsent_ = std::make_shared<std::atomic<std::size_t>>();
  std::shared_ptr<void> heldWhileWriting_;
  std::function<void()> streamClosed_;
};

}  // namespace ferry::web
