// A ZeroMQ socket on the event loop. Private to this folder.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <zmq.hpp>

#include "gateway/config/config.h"
#include "gateway/link/multiplexer.h"
#include "platform/event_loop.h"

namespace ferry::link {

// What every socket of one gateway shares.
struct SocketContext {
  EventLoop& loop;
  zmq::context_t& context;
  CurveKey publicKey;
  CurveKey secretKey;
};

// No method blocks, and calls that a signal interrupts are retried. The handler must not destroy
// the socket.
class Socket {
 public:
  using Parts = std::span<zmq::message_t>;

  // A message with more than `maxParts` parts is dropped.
  Socket(const SocketContext& local, zmq::socket_type type, std::size_t maxParts,
         std::function<void(Parts)> received);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // For options, which must be set before bind() or connect().
  zmq::socket_t& raw() { return socket_; }
  void bind(const std::string& endpoint);
  void connect(const std::string& endpoint);

  // Drops the message if the queue is full.
  void send(std::initializer_list<std::string_view> parts);
  void sendPacket(Packet packet) {
    packet.header.empty() ? send({packet.bytes}) : send({packet.header, packet.bytes});
  }

  // Passes the messages that have arrived to the handler, up to a bound that leaves time for other
  // work. The rest follows in later turns of the loop.
  void read();
  // Like read() but with no bound, for a socket that only this process writes to.
  void readAll();

 private:
  // Returns the number of bytes read, or nothing if no message was waiting.
  std::optional<std::size_t> readMessage();
  void readSoon();

  EventLoop& loop_;
  zmq::socket_t socket_;
  int fd_;
  std::size_t maxParts_;
  std::function<void(Parts)> received_;
  Timer again_;
};

// Reports what happens to the connections of another socket, which must outlive it.
class Monitor {
 public:
  // `event` is one of the ZMQ_EVENT_ bits in `events`.
  using Handler = std::function<void(int event, int value)>;

  Monitor(const SocketContext& local, Socket& watched, int events, Handler handler);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  void catchUp() { events_.readAll(); }

 private:
  Socket& watched_;
  Socket events_;
};

// TCP keep-alive ends a silent connection after 30 s. ZeroMQ's own heartbeats are not used, because
// they can abort the process.
inline constexpr int kKeepAliveIdleSeconds = 10;
inline constexpr int kKeepAliveIntervalSeconds = 5;
inline constexpr int kKeepAliveProbes = 4;
inline constexpr int kSilenceMillis = 30'000;

inline constexpr Millis kHandshakeTime{10'000};

// Sets the bounds and time-outs of a socket that talks to peers.
void setPeerOptions(zmq::socket_t& socket);

inline constexpr std::size_t kPacketParts = 2;
Packet packetOf(Socket::Parts parts);

// Whether the kernel has lately received data on this TCP connection.
bool hasFreshBytes(int connection, Millis within);

inline std::string_view bytesOf(const CurveKey& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size()};
}

}  // namespace ferry::link
