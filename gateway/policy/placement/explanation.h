// Works out the exact cause of a route's obstacle. This is done only when somebody asks why a job
// waits, so that it does not slow the scheduler.
#pragma once

#include "gateway/policy/placement/placement.h"

namespace ferry {

Verdict explain(const Config& config, const JobClass& jobClass, const Route& route);

}  // namespace ferry
