#include "platform/frames.h"

#include <endian.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

namespace ferry {
namespace {

constexpr std::size_t kHeaderBytes = sizeof(std::uint32_t);

void appendFrame(std::string& stream, std::string_view message) {
  const std::uint32_t length = htole32(static_cast<std::uint32_t>(message.size()));
  stream.append(reinterpret_cast<const char*>(&length), kHeaderBytes).append(message);
}

std::size_t frameLength(std::string_view stream) {
  std::uint32_t length = 0;
  std::memcpy(&length, stream.data(), kHeaderBytes);
  return le32toh(length);
}

std::string tooLong(std::size_t length, std::size_t maxBytes) {
  return fmt::format("a message of {} bytes is past the bound of {}", length, maxBytes);
}

template <class Call>
Fd unixSocket(const std::string& folder, const std::string& name, int flags, Call call) {
  const Fd directory = openFile(folder, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", directory.get(), name)
      .copy(static_cast<char*>(address.sun_path), sizeof address.sun_path - 1);
  Fd socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0), "socket"));
  checked(call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
          folder + "/" + name);
  return socket;
}

}  // namespace

void sendFrame(int socket, std::string_view message) {
  std::string stream;
  appendFrame(stream, message);
  for (std::string_view rest = stream; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    rest.remove_prefix(static_cast<std::size_t>(checked(count, "send")));
  }
}

std::optional<std::string> receiveFrame(int socket, std::size_t maxBytes) {
  const std::string header = readUpTo(socket, kHeaderBytes);
  if (header.size() < kHeaderBytes) return std::nullopt;
  const std::size_t length = frameLength(header);
  if (length > maxBytes) {
    throw std::system_error(EMSGSIZE, std::generic_category(), tooLong(length, maxBytes));
  }
  std::string message = readUpTo(socket, length);
  if (message.size() < length) return std::nullopt;
  return message;
}

FrameChannel::FrameChannel(EventLoop& loop, Fd socket, std::size_t maxFrameBytes, Handlers handlers)
    : loop_(loop),
      socket_(std::move(socket)),
      maxFrameBytes_(maxFrameBytes),
      handlers_(std::make_shared<Handlers>(std::move(handlers))) {
  watch();
}

FrameChannel::~FrameChannel() { loop_.unwatch(socket_.get()); }

void FrameChannel::send(std::string_view message) {
  if (!socket_) return;
  appendFrame(output_, message);
  if (!awaitingRoom_) flush();
}

void FrameChannel::watch() {
  loop_.watch(socket_.get(), awaitingRoom_ ? EPOLLIN | EPOLLOUT : EPOLLIN, [this] {
    if (awaitingRoom_) flush();
    receive();
  });
}

void FrameChannel::flush() {
  const ssize_t count =
      ::send(socket_.get(), &output_[sent_], output_.size() - sent_, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (count >= 0) sent_ += static_cast<std::size_t>(count);
  // After an error the output is dropped, and the next read reports the close.
  if (sent_ == output_.size() || (count < 0 && errno != EAGAIN && errno != EINTR)) {
    std::string().swap(output_);
    sent_ = 0;
  }
  if (std::exchange(awaitingRoom_, !output_.empty()) != !output_.empty()) watch();
}

void FrameChannel::receive() {
  std::array<char, 1U << 17U>
      buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): recv fills it.
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
  if (count <= 0) {
    close(input_.empty() ? "" : "closed in the middle of a message");
    return;
  }
  // A handler may destroy this channel, so the bytes that it is given are kept in a local variable.
  std::string stream = std::exchange(input_, {});
  stream.append(buffer.data(), static_cast<std::size_t>(count));
  const std::shared_ptr<Handlers> handlers = handlers_;
  std::string_view rest = stream;
  while (rest.size() >= kHeaderBytes) {
    const std::size_t length = frameLength(rest);
    if (length > maxFrameBytes_) {
      close(tooLong(length, maxFrameBytes_));
      return;
    }
    if (rest.size() < kHeaderBytes + length) break;
    handlers->received(rest.substr(kHeaderBytes, length));
    if (handlers.use_count() == 1) return;
    rest.remove_prefix(kHeaderBytes + length);
  }
  input_ = rest.size() == stream.size() ? std::move(stream) : std::string(rest);
}

void FrameChannel::close(const std::string& problem) {
  loop_.unwatch(socket_.get());
  socket_ = Fd();
  const std::shared_ptr<Handlers> handlers = handlers_;
  handlers->closed(problem);
}

Fd listenUnix(const std::string& folder, const std::string& name) {
  const std::string path = folder + "/" + name;
  ::unlink(path.c_str());
  Fd socket = unixSocket(folder, name, SOCK_NONBLOCK, ::bind);
  checked(::chmod(path.c_str(), DEFFILEMODE), path);
  checked(::listen(socket.get(), SOMAXCONN), path);
  return socket;
}

Fd connectUnix(const std::string& folder, const std::string& name) {
  return unixSocket(folder, name, 0, ::connect);
}

}  // namespace ferry
