// Connections from commands on other hosts. They are encrypted, and the command knows the gateway
// by its key, but nothing here says who the command is.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "schema/types.h"

namespace ferry {

// One accepted connection. Numbers are not used again.
using Route = Strong<struct RouteTag>;

// Until allow() is first called for it, a guest may send a few KiB and stay a few seconds. Every
// method bears a route that is gone, and no handler is called from inside one.
class Guests {
 public:
  struct Handlers {
    std::function<void(Route guest, std::string_view frame)> received;
    std::function<void(Route guest)> left;  // Also after close().
  };

  Guests() = default;
  Guests(const Guests&) = delete;
  Guests& operator=(const Guests&) = delete;
  virtual ~Guests() = default;

  // Before this, guests are turned away.
  virtual void welcome(Handlers handlers) = 0;

  // It may stay, and send this much and a few KiB more.
  virtual void allow(Route guest, std::size_t bytes) = 0;
  // Returns false if the route is gone.
  virtual bool send(Route route, std::string_view frame) = 0;
  virtual void close(Route route) = 0;

  [[nodiscard]] virtual std::size_t unsentBytes(Route route) const = 0;
  [[nodiscard]] virtual std::string addressOf(Route route) const = 0;
};

}  // namespace ferry
