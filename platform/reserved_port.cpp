#include "platform/reserved_port.h"

#include <arpa/inet.h>
#include <sys/socket.h>

namespace ferry {

ReservedPort::ReservedPort()
    : socket_(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  const int on = 1;
  checked(::setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  checked(::bind(socket_.get(), generic, size), "bind");
  checked(::getsockname(socket_.get(), generic, &size), "getsockname");
  number_ = ntohs(address.sin_port);
}

}  // namespace ferry
