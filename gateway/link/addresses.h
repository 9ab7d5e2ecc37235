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
  std::string text;  // In ZeroMQ's form, such as `tcp://127.0.0.1:7811`.
  bool ipv6 = false;
  sockaddr_storage address{};
  socklen_t addressSize = 0;
};

struct Resolved {
  std::vector<Endpoint> endpoints;  // IPv4 first.
  std::string problem;              // Says why, if there are no endpoints.
};

// May block. An IPv6 host is in brackets, and the host `*` is every IPv4 interface.
Resolved resolve(const std::string& address);

// Runs resolve() on a detached thread, and calls `done` on the loop. Destroying it never blocks,
// and discards the answer.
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
