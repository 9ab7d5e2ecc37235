// Serves GET and HEAD on threads of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace ferry::web {

struct HttpRequest {
  std::string path;
  std::map<std::string, std::string, std::less<>> query;
};

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
};

// A connection carries one request, of at most 8 KiB, which must arrive within 2 seconds. The
// handler is called only for a complete request, so a slow client holds no thread.
class HttpServer {
 public:
  // Called on several threads at once. It must not throw.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // `address` is `host:port`. Throws std::runtime_error if it cannot listen.
  HttpServer(const std::string& address, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  // Waits for the handlers that are running.
  ~HttpServer();

 private:
  class Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace ferry::web
