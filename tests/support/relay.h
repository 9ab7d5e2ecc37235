#pragma once

#include <atomic>
#include <deque>
#include <list>
#include <string>
#include <thread>

#include "platform/reserved_port.h"
#include "schema/types.h"

namespace ferry::test {

// Carries TCP connections from a port of its own to another port of 127.0.0.1, on its own thread.
class Relay {
 public:
  // Bytes take `delay` longer, in each direction.
  explicit Relay(std::uint16_t target, Millis delay = {});

  [[nodiscard]] std::string address() const { return port_.address(); }

  // Bytes in a direction that is held arrive when it flows again, or never if a cut comes first.
  void hold(bool toTarget, bool fromTarget);
  // Closes every connection, and each new one until mend().
  void cut();
  void mend();
  // Each direction carries this much from now on, over all connections. What is sent faster waits
  // here without bound, as in the worst of routers. 0 lifts the limit.
  void limit(std::size_t bytesPerSecond) { bytesPerSecond_ = bytesPerSecond; }
  // The connections that are open carry nothing more, not even their end. New ones work.
  void silence() { silentUpTo_ = accepted_.load(); }

  [[nodiscard]] std::size_t connectionsAccepted() const { return accepted_; }
  // In both directions together.
  [[nodiscard]] std::size_t bytesCarried() const { return carried_; }
  // The most that has waited here at one time, in one direction of one connection.
  [[nodiscard]] std::size_t mostBytesWaiting() const { return mostWaiting_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Parcel {
    Clock::time_point due;
    std::string bytes;
  };
  struct End {
    Fd socket;
    std::deque<Parcel> unsent;  // To this end.
    std::size_t unsentBytes = 0;
  };
  struct Connection {
    End caller;
    End target;
    std::size_t number = 0;
  };

  void run(const std::stop_token& stop);
  void awaitTraffic() const;
  void acceptCallers();
  // False once the connection is over.
  bool carry(const End& from, End& to, Clock::time_point& busyUntil);
  void enqueue(std::string_view bytes, End& to, Clock::time_point& busyUntil);
  [[nodiscard]] static bool isDue(const End& to) {
    return !to.unsent.empty() && to.unsent.front().due <= Clock::now();
  }

  std::uint16_t target_;
  Millis delay_;
  ReservedPort port_;
  Fd listener_;
  std::atomic<bool> holdsToTarget_ = false;
  std::atomic<bool> holdsFromTarget_ = false;
  std::atomic<bool> refuses_ = false;
  std::atomic<bool> mustClose_ = false;
  std::atomic<std::size_t> bytesPerSecond_ = 0;
  std::atomic<std::size_t> accepted_ = 0;
  std::atomic<std::size_t> silentUpTo_ = 0;
  std::atomic<std::size_t> carried_ = 0;
  std::atomic<std::size_t> mostWaiting_ = 0;
  Clock::time_point toTargetBusyUntil_;
  Clock::time_point fromTargetBusyUntil_;
  std::list<Connection> connections_;  // The thread's.
  std::jthread thread_;
};

}  // namespace ferry::test
