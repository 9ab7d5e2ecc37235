#pragma once

#include <atomic>
#include <list>
#include <string>
#include <thread>

#include <deque>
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

 private:
  using Clock = std::chrono::steady_clock;
  struct Parcel {
    Clock::time_point due;
    std::string bytes;
  };
  struct End {
    Fd socket;
    std::deque<Parcel> unsent;  // To this end.
  };
  struct Connection {
    End caller;
    End target;
  };

  void run(const std::stop_token& stop);
  void awaitTraffic() const;
  void acceptCallers();
  // False once the connection is over.
  bool carry(const End& from, End& to) const;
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
  std::list<Connection> connections_;  // The thread's.
  std::jthread thread_;
};

}  // namespace ferry::test
