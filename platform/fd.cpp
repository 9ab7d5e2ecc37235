#include "platform/fd.h"

#include <fcntl.h>
#include <unistd.h>

#include <sys/socket.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

namespace ferry {
namespace {

// The buffer grows as it fills, since `maxBytes` is often a bound far above the real size.
template <class Read>
std::string readRepeatedly(std::size_t maxBytes, Read readSome) {
  constexpr std::size_t kFirstRead = 4096;
  std::string bytes;
  std::size_t filled = 0;
  while (filled < maxBytes) {
    if (filled == bytes.size()) bytes.resize(std::min(maxBytes, std::max(kFirstRead, 2 * filled)));
    const ssize_t count =
        TEMP_FAILURE_RETRY(readSome(&bytes[filled], bytes.size() - filled, filled));
    if (checked(count, "read") == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace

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

std::pair<Fd, Fd> makeSocketPair() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {Fd(ends[0]), Fd(ends[1])};
}

struct stat statusOf(const Fd& file) {
  struct stat status{};
  checked(::fstat(file.get(), &status), "fstat");
  return status;
}

std::optional<struct stat> statusAt(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

std::uint64_t sizeOf(const Fd& file) {
  return file ? static_cast<std::uint64_t>(statusOf(file).st_size) : 0;
}

void writeAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    bytes.remove_prefix(static_cast<std::size_t>(checked(count, "write")));
  }
}

std::string readUpTo(int fd, std::size_t maxBytes) {
  return readRepeatedly(maxBytes, [&](char* buffer, std::size_t room, std::size_t /*filled*/) {
    return ::read(fd, buffer, room);
  });
}

std::string readAt(const Fd& file, std::uint64_t offset, std::size_t count) {
  if (offset >= sizeOf(file)) return {};
  return readRepeatedly(count, [&](char* buffer, std::size_t room, std::size_t filled) {
    return ::pread(file.get(), buffer, room, static_cast<off_t>(offset + filled));
  });
}

}  // namespace ferry
