#pragma once

#include <string>

#include "gateway/config/config.h"

namespace ferry {

// MUNGE_SOCKET of a gateway that takes no commands from other hosts.
inline constexpr const char* kNoMunge = "none";

// The Server section of ferry.conf: how commands on other hosts reach the gateway.
struct ServerConfig {
  std::string address;  // `host:port`.
  CurveKey key{};
  std::string cluster;      // Empty: the gateway is asked.
  std::string mungeSocket;  // Empty: MUNGE's default.
};

}  // namespace ferry
