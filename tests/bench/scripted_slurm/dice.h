#pragma once

#include <cstdint>
#include <random>

namespace ferry::bench {

// Seeded numbers that are the same with every standard library, which its distributions are not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // Both ends are included.
  std::size_t between(std::size_t least, std::size_t most) {
    return least + engine_() % (most - least + 1);
  }
  bool chance(std::size_t percent) { return between(1, 100) <= percent; }

  // Returns one of the rows, each as often as its `percent` says. Those add up to 100.
  template <class Rows>
  const auto& weighted(const Rows& rows) {
    std::size_t left = between(1, 100);
    auto row = rows.begin();
    for (; left > row->percent; ++row) left -= row->percent;
    return *row;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace ferry::bench
