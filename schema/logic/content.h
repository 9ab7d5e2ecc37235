// Makes the reference under which a script or an environment is stored and sent.
#pragma once

#include <string_view>

#include "platform/hash.h"
#include "schema/job.h"

namespace ferry {

// Names a script or an environment by its bytes. Empty bytes give the empty reference.
inline ContentRef contentRefOf(std::string_view bytes) {
  if (bytes.empty()) return {};
  return {hashOf(bytes), static_cast<std::uint32_t>(bytes.size())};
}

}  // namespace ferry
