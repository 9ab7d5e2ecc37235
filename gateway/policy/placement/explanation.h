// Works out the exact cause of a route's obstacle. Only a question needs that, so the scheduler
// does not pay for it.
#pragma once

#include "gateway/policy/placement/placement.h"

namespace ferry {

Verdict explain(const Config& config, const JobClass& jobClass, const Route& route);

}  // namespace ferry
