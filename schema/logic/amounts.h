// Arithmetic on amounts that are never below zero.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ferry {

template <class Amount>
Amount amountLeft(Amount amount, std::uint64_t taken) {
  return static_cast<Amount>(amount - std::min<std::uint64_t>(amount, taken));
}

}  // namespace ferry
