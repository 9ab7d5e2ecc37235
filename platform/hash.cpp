#include "platform/hash.h"

#include <sodium.h>

#include <cstring>

namespace ferry {

std::array<std::uint8_t, 32> hashOf(std::string_view bytes) {
  // This chooses the code that suits the processor.
  [[maybe_unused]] static const int kStarted = sodium_init();
  std::array<std::uint8_t, 32> hash{};
  crypto_generichash(hash.data(), hash.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                     bytes.size(), nullptr, 0);
  return hash;
}

std::uint64_t digestOf(std::string_view bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, hashOf(bytes).data(), sizeof number);
  return number;
}

}  // namespace ferry
