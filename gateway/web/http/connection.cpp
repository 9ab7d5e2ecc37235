#include "gateway/web/http/connection.h"

#include <fmt/core.h>

#include <boost/beast/http/error.hpp>
#include <boost/beast/http/status.hpp>

#include <limits>

#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry::web {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;

constexpr std::uint32_t kHeadBytes = 8 * bounds::kKiB;
constexpr Seconds kFirstHeadPatience{5};
constexpr Seconds kIdlePatience{30};
constexpr Seconds kWritePatience{30};
constexpr Seconds kBodyPatience{10};
constexpr std::size_t kSlowestBodyBytesPerSecond = 16 * bounds::kKiB;
// Closing with input unread would reset the connection, and the client might miss its answer. So
// input is discarded for this long first.
constexpr Seconds kClosingPatience{2};

constexpr std::string_view kCommonHeaders =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cache-Control: no-store\r\n";

template <class Text>
std::string_view viewOf(const Text& text) {
  return {text.data(), text.size()};
}

std::string tooLargeText(std::size_t mostBytes) {
  return fmt::format("The body is past the bound of {} bytes", mostBytes);
}

}  // namespace

HttpConnection::HttpConnection(Socket socket, std::shared_ptr<TlsContext> tls, HttpPeer peer,
                               Handlers handlers)
    : socket_(std::move(socket)),
      tlsContext_(std::move(tls)),
      peer_(std::move(peer)),
      handlers_(std::move(handlers)) {}

void HttpConnection::start() {
  if (!tlsContext_) return awaitRequest(kFirstHeadPatience);
  readDeadline_ = steadyNow() + kFirstHeadPatience;
  tls_.emplace(socket_, *tlsContext_)
      .async_handshake(
          asio::ssl::stream_base::server,
          [self = shared_from_this()](error_code error) { self->afterHandshake(error); });
}

void HttpConnection::afterHandshake(error_code error) {
  if (phase_ == Phase::Closed) return;
  if (!error) return awaitRequest(kFirstHeadPatience);
  const bool spokeHttp =
      error.category() == asio::error::get_ssl_category() &&
      ERR_GET_REASON(static_cast<unsigned long>(error.value())) == SSL_R_HTTP_REQUEST;
  if (!spokeHttp) return close();
  peer_.isEncrypted = false;
  refuse(400, "This port takes https://, not http://");
}

void HttpConnection::checkDeadline() {
  const SteadyTime now = steadyNow();
  if (now >= writeDeadline_) return close();
  if (now < readDeadline_) return;
  const bool hasBegun = parser_ && (parser_->got_some() || input_.size() > 0);
  if (phase_ == Phase::Closing || !hasBegun) return close();
  refuse(408, "The request did not arrive in time");
}

void HttpConnection::close() {
  if (std::exchange(phase_, Phase::Closed) == Phase::Closed) return;
  const std::shared_ptr<HttpConnection> self = shared_from_this();
  error_code ignored;
  std::ignore = socket_.close(ignored);
  if (bodyRead_) std::exchange(bodyRead_, {})(std::nullopt);
  if (streamClosed_) std::exchange(streamClosed_, {})();
  handlers_.closed();
}

void HttpConnection::awaitRequest(Seconds patience) {
  phase_ = Phase::Head;
  readDeadline_ = steadyNow() + patience;
  wantsOnlyHead_ = false;
  parser_.emplace().header_limit(kHeadBytes);
  // The bound is set once it is known who asks.
  parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
  parse();
}

void HttpConnection::read() {
  if (std::exchange(isReading_, true)) return;
  const auto done = [self = shared_from_this()](error_code error, std::size_t count) {
    self->isReading_ = false;
    if (error) return self->close();
    if (self->phase_ == Phase::Streaming || self->phase_ == Phase::Closing) return self->read();
    self->input_.commit(count);
    if (self->phase_ == Phase::Head || self->phase_ == Phase::Body) self->parse();
  };
  const auto room = input_.prepare(phase_ == Phase::Body ? 64 * bounds::kKiB : 4 * bounds::kKiB);
  peer_.isEncrypted ? tls_->async_read_some(room, done) : socket_.async_read_some(room, done);
}

void HttpConnection::parse() {
  const auto isWhole = [&] {
    return phase_ == Phase::Head ? parser_->is_header_done() : parser_->is_done();
  };
  error_code error;
  while (!error && !isWhole() && input_.size() > 0)
    input_.consume(parser_->put(input_.data(), error));
  const bool wantsMore = !error || error == http::error::need_more;
  if (error == http::error::header_limit || (wantsMore && !isWhole() && input_.size() > kHeadBytes))
    return refuse(431, fmt::format("The headers are past the bound of {} bytes", kHeadBytes));
  if (error == http::error::body_limit) return refuse(413, tooLargeText(mostBodyBytes_));
  if (!wantsMore) return refuse(400, "The request is not HTTP/1.1: " + error.message());
  if (!isWhole()) return read();
  readDeadline_ = SteadyTime::max();
  if (std::exchange(phase_, Phase::Asked) == Phase::Head) return passHeadOn();
  std::exchange(bodyRead_, {})(std::move(parser_->get().body()));
}

void HttpConnection::passHeadOn() {
  const auto& head = parser_->get();
  wantsOnlyHead_ = head.method() == http::verb::head;
  knowsChunks_ = head.version() >= 11;
  HttpRequest request{.peer = peer_,
                      .method = std::string(wantsOnlyHead_ ? "GET" : viewOf(head.method_string())),
                      .bodyBytes = parser_->content_length().value_or(0)};
  if (parser_->chunked()) request.bodyBytes.reset();
  if (!readTarget(viewOf(head.target()), request)) return refuse(400, "The URL is malformed");
  for (const auto& field : head) {
    const auto [known, isNew] =
        request.headers.try_emplace(syntax::lowerCase(viewOf(field.name_string())));
    known->second.append(isNew ? "" : ", ").append(viewOf(field.value()));
  }
  if (request.headers.contains("transfer-encoding") &&
      syntax::lowerCase(request.header("transfer-encoding")) != "chunked")
    return refuse(400, "The only Transfer-Encoding is chunked");
  handlers_.requested(std::move(request), *this);
}

void HttpConnection::readBody(std::size_t mostBytes,
                              std::function<void(std::optional<std::string>)> done) {
  if (phase_ != Phase::Asked) return done(std::nullopt);
  phase_ = Phase::Body;
  bodyRead_ = std::move(done);
  mostBodyBytes_ = mostBytes;
  const std::uint64_t bytes =
      parser_->chunked() ? mostBytes : parser_->content_length().value_or(0);
  if (bytes > mostBytes) return refuse(413, tooLargeText(mostBytes));
  parser_->body_limit(mostBytes);
  readDeadline_ = steadyNow() + kBodyPatience + Seconds(bytes / kSlowestBodyBytesPerSecond);
  if (syntax::lowerCase(viewOf(parser_->get()[http::field::expect])) == "100-continue")
    write("HTTP/1.1 100 Continue\r\n\r\n");
  parse();
}

void HttpConnection::refuse(int status, std::string_view words) {
  if (bodyRead_) std::exchange(bodyRead_, {})(std::nullopt);
  const std::string body = fmt::format("{{\"error\":{}}}\n", jsonString(words));
  phase_ = Phase::Closing;
  keepsAlive_ = false;
  readDeadline_ = SteadyTime::max();
  write(headOf({status, kJsonType}, fmt::format("Content-Length: {}\r\n", body.size())) + body);
}

std::string HttpConnection::headOf(const HttpResponse& response, std::string_view framing) const {
  const auto status = static_cast<http::status>(response.status);
  std::string head = fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}{}{}", response.status,
                                 viewOf(http::obsolete_reason(status)), response.type, framing,
                                 keepsAlive_ ? "" : "Connection: close\r\n", kCommonHeaders);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

void HttpConnection::respond(const HttpResponse& response, std::shared_ptr<void> held) {
  if (phase_ != Phase::Asked) return;
  heldWhileWriting_ = std::move(held);
  keepsAlive_ = knowsChunks_ && parser_->is_done() && parser_->keep_alive();
  phase_ = keepsAlive_ ? Phase::Answering : Phase::Closing;
  write(headOf(response, fmt::format("Content-Length: {}\r\n", response.body.size())) +
        (wantsOnlyHead_ ? "" : response.body));
}

void HttpConnection::beginStream(const HttpResponse& response, std::function<void()> closed) {
  if (phase_ != Phase::Asked) return closed();
  streamClosed_ = std::move(closed);
  keepsAlive_ = false;
  phase_ = wantsOnlyHead_ ? Phase::Closing : Phase::Streaming;
  // Without the second header, nginx would hold the stream back.
  write(headOf(response, knowsChunks_ ? "Transfer-Encoding: chunked\r\nX-Accel-Buffering: no\r\n"
                                      : "X-Accel-Buffering: no\r\n"));
  send(response.body);
  read();  // Only to notice that the client leaves.
}

void HttpConnection::send(std::string_view bytes) {
  if (phase_ != Phase::Streaming || bytes.empty()) return;
  if (!knowsChunks_) return write(bytes);
  const std::string size = fmt::format("{:x}\r\n", bytes.size());
  queued_.reserve(queued_.size() + size.size() + bytes.size() + 2);
  queued_.append(size).append(bytes);
  *unsent_ += size.size() + bytes.size();
  write("\r\n");
}

void HttpConnection::endStream(bool isWhole) {
  if (phase_ != Phase::Streaming) return;
  phase_ = Phase::Closing;
  write(isWhole && knowsChunks_ ? "0\r\n\r\n" : "");
}

void HttpConnection::write(std::string_view bytes) {
  *unsent_ += bytes.size();
  queued_ += bytes;
  if (writing_.empty()) writeMore();
}

void HttpConnection::writeMore() {
  if (written_ == writing_.size()) {
    writing_ = std::exchange(queued_, {});
    written_ = 0;
  }
  writeDeadline_ = writing_.empty() ? SteadyTime::max() : steadyNow() + kWritePatience;
  if (writing_.empty()) return afterLastWrite();
  const auto done = [self = shared_from_this()](error_code error, std::size_t count) {
    if (error || self->phase_ == Phase::Closed) return self->close();
    self->written_ += count;
    *self->unsent_ -= count;
    self->writeMore();
  };
  const asio::const_buffer rest = asio::buffer(writing_) + written_;
  peer_.isEncrypted ? tls_->async_write_some(rest, done) : socket_.async_write_some(rest, done);
}

void HttpConnection::afterLastWrite() {
  heldWhileWriting_.reset();
  if (phase_ == Phase::Answering) return awaitRequest(kIdlePatience);
  if (phase_ != Phase::Closing) return;
  error_code ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  readDeadline_ = steadyNow() + kClosingPatience;
  read();
}

}  // namespace ferry::web
