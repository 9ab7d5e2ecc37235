// Messages on a stream socket: each is a 4-byte little-endian length and then its bytes.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "platform/event_loop.h"
#include "platform/fd.h"

namespace ferry {

// Blocks. Throws std::system_error, and never raises SIGPIPE.
void sendFrame(int socket, std::string_view message);

// Blocks. Returns nothing if the other side closes first. Throws std::system_error, also for a
// frame longer than `maxBytes`.
std::optional<std::string> receiveFrame(int socket, std::size_t maxBytes);

// The same frames without blocking. Either handler may destroy the channel, and neither is
// called from inside send().
class FrameChannel {
 public:
  struct Handlers {
    std::function<void(std::string_view message)> received;
    // The last call. `problem` is empty if the other side closed between two frames.
    std::function<void(const std::string& problem)> closed;
  };

  FrameChannel(EventLoop& loop, Fd socket, std::size_t maxFrameBytes, Handlers handlers);
  FrameChannel(const FrameChannel&) = delete;
  FrameChannel& operator=(const FrameChannel&) = delete;
  ~FrameChannel();

  void send(std::string_view message);

  // Held for a frame that is partly received, and for frames not yet sent.
  [[nodiscard]] std::size_t bufferedBytes() const { return input_.size() + output_.size() - sent_; }

 private:
  void watch();
  void flush();
  void receive();
  void close(const std::string& problem);

  EventLoop& loop_;
  Fd socket_;
  std::size_t maxFrameBytes_;
  std::shared_ptr<Handlers> handlers_;  // Also tells a running handler that the channel is gone.
  std::string input_;
  std::string output_;
  std::size_t sent_ = 0;
  bool awaitingRoom_ = false;
};

// Unix sockets are named through their folder's descriptor, so the folder's path may be longer
// than a socket address. Both throw std::system_error.
Fd listenUnix(const std::string& folder, const std::string& name);  // Non-blocking; open to all.
Fd connectUnix(const std::string& folder, const std::string& name);

}  // namespace ferry
