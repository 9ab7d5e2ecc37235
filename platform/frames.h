// Sends messages over a stream socket. Each frame is a 4-byte little-endian length and then that
// many bytes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "platform/event_loop.h"
#include "platform/fd.h"

namespace ferry {

// Blocks until the frame is sent. It throws std::system_error, and never raises SIGPIPE.
void sendFrame(int socket, std::string_view message);

// Blocks until a frame has arrived, and returns nullopt if the other side closes first. It throws
// std::system_error, also for a frame longer than `maxBytes`.
std::optional<std::string> receiveFrame(int socket, std::size_t maxBytes);

// Sends and receives the same frames without blocking. Either handler may destroy the channel, and
// neither is called from inside send().
class FrameChannel {
 public:
  struct Handlers {
    std::function<void(std::string_view message)> received;
    // No handler is called after this one. `problem` is empty if the other side closed between two
    // frames.
    std::function<void(const std::string& problem)> closed;
  };

  FrameChannel(EventLoop& loop, Fd socket, std::size_t maxFrameBytes, Handlers handlers);
  FrameChannel(const FrameChannel&) = delete;
  FrameChannel& operator=(const FrameChannel&) = delete;
  ~FrameChannel();

  void send(std::string_view message);

  // Counts the bytes held for a partly received frame, and for frames that are not yet sent.
  [[nodiscard]] std::size_t bufferedBytes() const { return input_.size() + output_.size() - sent_; }

 private:
  void watch();
  void flush();
  void receive();
  void close(const std::string& problem);

  EventLoop& loop_;
  Fd socket_;
  std::size_t maxFrameBytes_;
  // receive() keeps a copy, whose use count shows whether a handler has destroyed the channel.
  std::shared_ptr<Handlers> handlers_;
  std::string input_;
  std::string output_;
  std::size_t sent_ = 0;
  bool awaitingRoom_ = false;
};

// Unix sockets are named through their folder's descriptor, so the folder's path may be longer
// than a socket address. Both throw std::system_error.
// The listening socket does not block, and every user may connect to it.
Fd listenUnix(const std::string& folder, const std::string& name);
Fd connectUnix(const std::string& folder, const std::string& name);

}  // namespace ferry
