// Describes any number of unlike hosts with a few classes, so that the cost of placing a job and
// the size of a summary do not grow with the cluster.
#pragma once

#include "gateway/policy/hosts/fit.h"
#include "schema/peer.h"

namespace ferry {

// Returns at most `most` entries, which must be 4 or more, for the hosts that have a free slot.
//
// The free slots add up exactly. The hosts with the most free are stated exactly, as far as half of
// the entries allow, so a job for one host is seldom misjudged. Other hosts are stated with less
// memory and fewer GPUs than they have free, unless they are idle. Those are stated with more, so
// that no job waits for ever for hosts that could never look large enough.
std::vector<FreeHosts> roundHosts(const Hosts& hosts, std::size_t most);

// Classes on which to lay out the jobs for which needsHostDetails() is false.
std::vector<HostClass> toClasses(std::span<const FreeHosts> free);

// One class for each build of host, in the order of first appearance, with no names and nothing
// free. A job that uses no host names could ever run on these just if it could on the hosts.
std::vector<HostClass> mergedByBuild(std::span<const HostClass> classes);

// Depends on the hosts' names and builds, but not on their order, classes or free figures.
std::uint64_t digestOfSizes(std::span<const HostClass> classes);

}  // namespace ferry
