// The settings of a cluster that decide what a requirement or a limit means there.
#pragma once

#include <string>

#include "schema/bounds.h"

namespace ferry::syntax {

struct Dialect {
  double limitUnit = bounds::kKiB;  // The bytes in a bare number of a memory limit.
  double sizeUnit = bounds::kMiB;   // The same for `mem` and `swp` in a requirement.
  std::string localType = "local";  // What `type == local` stands for.
};

}  // namespace ferry::syntax
