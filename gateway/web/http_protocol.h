// Turns the head of an HTTP request into the bytes of its response. Only http_protocol.cpp includes
// cpp-httplib.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "gateway/web/http_server.h"
#include "platform/fd.h"

namespace httplib {
class Server;
}

namespace ferry::web {

// The library reads requests only from a socket that it listens on itself. So it gets one that no
// other process can reach, and sees only requests that are whole and of bounded size.
class HttpProtocol {
 public:
  // The handler is called on `threads` threads at once. Throws std::system_error.
  HttpProtocol(HttpServer::Handler handler, std::size_t threads);
  HttpProtocol(const HttpProtocol&) = delete;
  HttpProtocol& operator=(const HttpProtocol&) = delete;
  // Waits for the handlers that are running.
  ~HttpProtocol();

  // Blocks until the handler has answered, and may be called from any thread. Throws
  // std::system_error.
  [[nodiscard]] std::string respondTo(std::string_view head) const;

 private:
  std::unique_ptr<httplib::Server> server_;
  Fd socketFile_;  // The unlinked Unix socket on which the library listens.
  std::jthread thread_;
};

}  // namespace ferry::web
