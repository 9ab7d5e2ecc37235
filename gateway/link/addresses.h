// Turns `host:port` into numeric endpoints. ZeroMQ would look a name up on its one I/O thread,
// where a slow name server stalls every link.
#pragma once

#include <sys/socket.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "platform/event_loop.h"

namespace ferry::link {

struct Endpoint {
  std::string text;  // As ZeroMQ wants it.
  bool ipv6 = false;
  sockaddr_storage address{};
  socklen_t addressSize = 0;
};

struct Resolved {
  std::vector<Endpoint> endpoints;  // IPv4 first.
  std::string problem;              // Why there are none.
};

// May block. An IPv6 host is in brackets, and the host `*` is every IPv4 interface.
Resolved resolve(const std::string& address);

// One resolve() on a thread of its own, which nobody ever waits for. Destroying it drops the
// answer.
class Lookup {
 public:
  Lookup(EventLoop& loop, const std::string& address, std::function<void(Resolved)> done);
  Lookup(const Lookup&) = delete;
  Lookup& operator=(const Lookup&) = delete;
  ~Lookup() { loop_.unwatch(answered_->get()); }

 private:
  EventLoop& loop_;
  std::shared_ptr<Fd> answered_;
};

}  // namespace ferry::link
