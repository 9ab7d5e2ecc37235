#pragma once

#include <string_view>

#include "schema/job.h"

namespace ferry {

// Names a script or an environment by its bytes. Empty bytes give the empty reference.
ContentRef contentRefOf(std::string_view bytes);

}  // namespace ferry
