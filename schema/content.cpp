#include "schema/content.h"

#include <sodium.h>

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

}  // namespace ferry
