#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ferry {

// Returns the BLAKE2b-256 hash.
std::array<std::uint8_t, 32> hashOf(std::string_view bytes);

// Returns the first 64 bits of that hash.
std::uint64_t digestOf(std::string_view bytes);

}  // namespace ferry
