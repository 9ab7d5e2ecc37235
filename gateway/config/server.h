#pragma once

#include <string>

#include "gateway/config/config.h"

namespace ferry {

// As MUNGE_SOCKET, this makes a gateway refuse commands from other hosts.
inline constexpr const char* kNoMunge = "none";

// The Server section of ferry.conf says how commands on other hosts reach the gateway.
struct ServerConfig {
  std::string address;  // `host:port`.
  CurveKey key{};
  std::string cluster;      // If it is empty, the gateway is asked.
  std::string mungeSocket;  // If it is empty, MUNGE's default applies.
};

}  // namespace ferry
