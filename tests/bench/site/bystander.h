#pragma once

#include <functional>

#include "tests/bench/library.h"

namespace ferry::bench {

// A user who has one held job at each gateway, and asks for it every 5 ms while others work.
class Bystander {
 public:
  static constexpr double kLongestWaitMillis = 100;

  explicit Bystander(const std::vector<const Cluster*>& clusters);

  // Returns the ms of the slowest answer from any of the gateways.
  double longestWaitDuring(const std::function<void()>& work);

 private:
  struct Watched {
    client::Gateway gateway;
    std::string job;
  };

  std::vector<Watched> watched_;
};

}  // namespace ferry::bench
