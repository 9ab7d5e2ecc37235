#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ferry {

// BLAKE2b-256.
std::array<std::uint8_t, 32> hashOf(std::string_view bytes);

// The first 64 bits of the same hash.
std::uint64_t digestOf(std::string_view bytes);

}  // namespace ferry
