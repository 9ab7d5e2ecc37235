// A request's head and a response, free of the library that reads them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "schema/status.h"

namespace ferry::web {

// How a connection reached the gateway.
struct HttpPeer {
  std::optional<Uid> localUser;  // It came through the Unix socket.
  std::string address;           // Else its host's.
  bool isLoopback = false;
  bool isEncrypted = false;
};

struct HttpRequest {
  HttpPeer peer;
  std::string method;  // A HEAD request reads as GET, and the server drops the response's body.
  std::string path;
  std::vector<Setting> query;
  // By their names in lower case. The values of a repeated header are joined by commas.
  std::map<std::string, std::string, std::less<>> headers;
  std::optional<std::uint64_t> bodyBytes = 0;  // Absent: there is a body of unknown size.

  [[nodiscard]] std::string_view header(std::string_view name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }
};

// Sets the request's path and query from a target such as `/a%20b?c=d`. Returns false if that is
// malformed.
bool readTarget(std::string_view target, HttpRequest& request);

struct HttpResponse {
  int status = 200;
  std::string type;
  std::string body;
  std::vector<Setting> headers;
};

inline constexpr const char* kJsonType = "application/json";
inline constexpr const char* kTextType = "text/plain; charset=utf-8";

}  // namespace ferry::web
