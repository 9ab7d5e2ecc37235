#include "schema/logic/content.h"

#include <sodium.h>

#include <cstring>

namespace ferry {

ContentRef contentRefOf(std::string_view bytes) {
  ContentRef ref;
  if (bytes.empty()) return ref;
  ref.bytes = static_cast<std::uint32_t>(bytes.size());
  crypto_generichash(ref.hash.data(), ref.hash.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  return ref;
}

std::uint64_t digestOf(std::string_view bytes) {
  const ContentHash hash = contentRefOf(bytes).hash;
  std::uint64_t number = 0;
  std::memcpy(&number, hash.data(), sizeof number);
  return number;
}

}  // namespace ferry
