#include "platform/fd.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace ferry {

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

void throwErrno(std::string_view what) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), std::string(what));
}

Fd openFile(const std::string& path, int flags, mode_t mode) {
  return Fd(checked(::open(path.c_str(), flags | O_CLOEXEC, mode), path));
}

Pipe makePipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

void writeAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    bytes.remove_prefix(static_cast<std::size_t>(checked(count, "write")));
  }
}

std::string readUpTo(int fd, std::size_t maxBytes) {
  constexpr std::size_t kFirstRead = 4096;
  std::string bytes;
  std::size_t filled = 0;
  while (filled < maxBytes) {
    if (filled == bytes.size()) bytes.resize(std::min(maxBytes, std::max(kFirstRead, 2 * filled)));
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, &bytes[filled], bytes.size() - filled));
    if (checked(count, "read") == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace ferry
