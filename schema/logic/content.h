#pragma once

#include <string_view>

#include "schema/job.h"

namespace ferry {

// Names a script or an environment by its bytes. Empty bytes give the empty reference.
ContentRef contentRefOf(std::string_view bytes);

// The first 64 bits of the same hash.
std::uint64_t digestOf(std::string_view bytes);

}  // namespace ferry
