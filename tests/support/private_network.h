// For programs that cannot be told to listen on loopback only.
#pragma once

#include "platform/fd.h"

namespace ferry::test {

// While it lives, this thread and what it starts have a network with nothing but loopback. That
// needs root.
class PrivateNetwork {
 public:
  PrivateNetwork();
  PrivateNetwork(const PrivateNetwork&) = delete;
  PrivateNetwork& operator=(const PrivateNetwork&) = delete;
  ~PrivateNetwork();

  [[nodiscard]] bool hasPrivateNetwork() const { return entered_; }

 private:
  Fd before_;
  bool entered_;
};

}  // namespace ferry::test
