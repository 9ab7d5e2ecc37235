#pragma once

#include <cstdint>
#include <string>

#include "platform/fd.h"

namespace ferry {

// A free TCP port of 127.0.0.1 that the kernel gives to nobody else while this object lives. A
// server that sets SO_REUSEADDR, as ZeroMQ does, may listen on it any number of times meanwhile.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] std::uint16_t number() const { return number_; }
  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(number_); }

 private:
  Fd socket_;
  std::uint16_t number_ = 0;
};

}  // namespace ferry
