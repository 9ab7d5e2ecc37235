#pragma once

#include <atomic>
#include <list>
#include <string>
#include <thread>

#include "platform/reserved_port.h"

namespace ferry::chaos {

// Carries TCP connections from a port of its own to another port of 127.0.0.1, on its own thread.
class Relay {
 public:
  explicit Relay(std::uint16_t target);

  [[nodiscard]] std::string address() const { return port_.address(); }

  // Bytes in a direction that is held arrive when it flows again, or never if a cut comes first.
  void hold(bool toTarget, bool fromTarget);
  // Closes every connection, and each new one until mend().
  void cut();
  void mend();

 private:
  struct End {
    Fd socket;
    std::string unsent;  // To this end.
  };
  struct Connection {
    End caller;
    End target;
  };

  void run(const std::stop_token& stop);
  void awaitTraffic() const;
  void acceptCallers();
  // False once the connection is over.
  static bool carry(const End& from, End& to);

  std::uint16_t target_;
  ReservedPort port_;
  Fd listener_;
  std::atomic<bool> holdsToTarget_ = false;
  std::atomic<bool> holdsFromTarget_ = false;
  std::atomic<bool> refuses_ = false;
  std::atomic<bool> mustClose_ = false;
  std::list<Connection> connections_;  // The thread's.
  std::jthread thread_;
};

}  // namespace ferry::chaos
