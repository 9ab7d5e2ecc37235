// Sorts a back end's hosts into classes.
#pragma once

#include <span>
#include <vector>

#include "schema/orders.h"

namespace ferry {

// Each of `singleHosts` describes one host, with its name. The result does not depend on their
// order.
std::vector<HostClass> classesOf(std::vector<HostClass> singleHosts);

// If a class has the name of an elastic profile among its features, sets its profile and boot time.
void markProfiles(BackendCapacity& capacity, std::span<const HostClass> profiles);

// For a back end that lists a worker only once it is up: adds those that could still be started.
void addSleepers(BackendCapacity& capacity, std::span<const HostClass> profiles);

}  // namespace ferry
