// One connection to a gateway: to its socket, or through a relay to another host.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "gateway/config/server.h"
#include "platform/fd.h"
#include "platform/relay_status.h"

namespace ferry {

// Failures throw std::system_error.
class Connection {
 public:
  explicit Connection(const std::string& stateDir);
  // Starts a ferry-relay, or throws std::runtime_error.
  explicit Connection(const ServerConfig& server);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] bool isRemote() const { return relay_ != 0; }

  // How long each call below may wait. Zero: for ever.
  void setPatience(Seconds patience) const;
  // Unless it returns `Go`, the request has had no effect and the connection is of no more use.
  [[nodiscard]] RelayStatus send(std::string_view request) const;
  // Nothing if the connection has ended.
  [[nodiscard]] std::optional<std::string> receive() const;

 private:
  Fd socket_;
  pid_t relay_ = 0;
};

}  // namespace ferry
