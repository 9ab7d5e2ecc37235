#include "cluster_adapter/runner/limits/host_wide_name.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>
#include <fstream>

namespace ferry {

Fd takeHostWideName(std::string_view name) {
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t bytes = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + bytes);
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), length) != 0) return {};
  return socket;
}

std::set<std::string> hostWideNames(std::string_view start) {
  const std::string listed = '@' + std::string(start);
  std::set<std::string> names;
  std::ifstream sockets("/proc/net/unix");
  for (std::string word; sockets >> word;) {
    if (word.starts_with(listed)) names.insert(word.substr(1));
  }
  return names;
}

}  // namespace ferry
