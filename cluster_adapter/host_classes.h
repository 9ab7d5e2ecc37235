// Sorts a back end's hosts into classes.
#pragma once

#include <vector>

#include "schema/resources.h"

namespace ferry {

// Each of `singleHosts` describes one host, with its name. The result does not depend on their
// order.
std::vector<HostClass> classesOf(std::vector<HostClass> singleHosts);

}  // namespace ferry
