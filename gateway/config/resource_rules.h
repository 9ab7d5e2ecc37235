// What the configuration says about jobs' resources and limits.
#pragma once

#include <vector>

#include "schema/client.h"

namespace ferry {

// Of one queue or application.
struct ResourceRules {
  RunLimits defaults;
  RunLimits ceilings;
  std::vector<Setting> settings;  // As written, for display.
};

// Of the whole cluster.
struct ClusterResources {
  std::vector<Setting> settings;  // The units and defaults in force, for display.
};

}  // namespace ferry
