// File descriptors, and whole reads and writes. Failures throw std::system_error.
#pragma once

#include <sys/types.h>

#include <sys/stat.h>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace ferry {

// Owns a descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// Throws std::system_error for errno, with a text such as "`what`: No such file or directory".
[[noreturn]] void throwErrno(std::string_view what);

// Passes a system call's result through, or throws if it is negative.
template <class Result>
Result checked(Result result, std::string_view what) {
  if (result < 0) throwErrno(what);
  return result;
}

// The descriptor is always close-on-exec.
Fd openFile(const std::string& path, int flags, mode_t mode = 0);

// Both ends are close-on-exec.
struct Pipe {
  Fd reading;
  Fd writing;
};
Pipe makePipe();

// Returns two connected stream sockets, both close-on-exec.
std::pair<Fd, Fd> makeSocketPair();

struct stat statusOf(const Fd& file);
// Follows links, and returns nullopt if the call fails for any reason.
std::optional<struct stat> statusAt(const std::string& path);
// An empty Fd counts as an empty file, here and in readAt().
std::uint64_t sizeOf(const Fd& file);

void writeAll(int fd, std::string_view bytes);

// Reads until the input ends or `maxBytes` have been read. To detect input that exceeds a bound,
// ask for one byte more than the bound.
std::string readUpTo(int fd, std::size_t maxBytes);

// Returns fewer than `count` bytes only at the end of the file. The descriptor's offset does not
// move, so a child process may be writing through it meanwhile.
std::string readAt(const Fd& file, std::uint64_t offset, std::size_t count);

}  // namespace ferry
