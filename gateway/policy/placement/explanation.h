// Puts a route's obstacle into words.
#pragma once

#include "gateway/policy/placement/placement.h"

namespace ferry {

Verdict explain(const Config& config, const JobClass& jobClass, const Route& route);

}  // namespace ferry
