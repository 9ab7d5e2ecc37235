// Sorts a back end's hosts into classes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "schema/orders.h"

namespace ferry {

// Each of `singleHosts` describes one host, with its name. The result does not depend on their
// order.
std::vector<HostClass> classesOf(std::vector<HostClass> singleHosts);

// The load of a host of which the back end gives one load average, as a decimal number. That stands
// for all three lengths of the run queue, and its ratio to the CPUs for their utilisation.
HostLoad loadFromAverage(std::string_view host, std::string_view average, std::uint32_t cpus);

// If a class has the name of an elastic profile among its features, sets its profile and boot time.
void markProfiles(BackendCapacity& capacity, std::span<const HostClass> profiles);

// For a back end that lists a worker only once it is up: adds those that could still be started.
void addSleepers(BackendCapacity& capacity, std::span<const HostClass> profiles);

}  // namespace ferry
