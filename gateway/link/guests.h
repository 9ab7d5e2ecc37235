// The interface to connections from commands on other hosts, which are called guests. A connection
// is encrypted, and the command knows the gateway by its key, but the guest's user is not
// authenticated here.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "schema/types.h"

namespace ferry {

// Identifies one accepted connection. A number is never reused.
using ConnectionId = Strong<struct ConnectionIdTag>;

// Until allow() is first called for it, a guest may send only a few KiB, and is disconnected after
// a few seconds. Every method may be called for a connection that has ended, and no handler is
// called from inside a method.
class Guests {
 public:
  struct Handlers {
    std::function<void(ConnectionId guest, std::string_view frame)> received;
    std::function<void(ConnectionId guest)> left;  // Also called after close().
  };

  Guests() = default;
  Guests(const Guests&) = delete;
  Guests& operator=(const Guests&) = delete;
  virtual ~Guests() = default;

  // Sets the handlers. Until this is called, guests are refused.
  virtual void welcome(Handlers handlers) = 0;

  // Lifts the guest's time limit, and lets it send `bytes` and a few KiB more.
  virtual void allow(ConnectionId guest, std::size_t bytes) = 0;
  // Returns false if the connection has ended.
  virtual bool send(ConnectionId route, std::string_view frame) = 0;
  virtual void close(ConnectionId route) = 0;

  [[nodiscard]] virtual std::size_t unsentBytes(ConnectionId route) const = 0;
  [[nodiscard]] virtual std::string addressOf(ConnectionId route) const = 0;
};

}  // namespace ferry
