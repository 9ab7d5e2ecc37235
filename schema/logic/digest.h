// A quick hash of several values, for noticing that they have changed. It is not cryptographic, and
// may differ between builds.
#pragma once

#include <cstdint>
#include <functional>

namespace ferry {

class Digest {
 public:
  template <class... Values>
  void add(const Values&... values) {
    (mix(std::hash<Values>()(values)), ...);
  }
  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  // std::hash leaves numbers as they are, so their bits are spread here.
  void mix(std::uint64_t more) {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    value_ = (value_ + more + 1) * kGoldenRatio;
    value_ ^= value_ >> 32U;
  }

  std::uint64_t value_ = 0;
};

}  // namespace ferry
