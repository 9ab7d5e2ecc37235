#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <cstdint>

#include "platform/fd.h"

namespace ferry::test {

// A plain TCP connection to a port of 127.0.0.1.
inline Fd connectLoopback(std::uint16_t port) {
  Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          "connect");
  return socket;
}

}  // namespace ferry::test
