// Gives the words of `-m` that name host groups their hosts. That happens at submission, so a job
// means the same hosts on every cluster, and no peer needs its origin's lsb.hosts.
#pragma once

#include <span>
#include <vector>

#include "gateway/policy/hosts/capacity.h"
#include "schema/logic/host_groups.h"

namespace ferry {

// Each word that names a group becomes one for each cluster in which the group has hosts. Both
// throw syntax::Error if a group has none.
void resolveHostGroups(HostGroups& groups, Requirement& requirement);
void resolveHostGroups(const Config& config, const Capacity& capacity, Requirement& requirement);

// For a back end that knows no groups of Ferry's: a word for each of a group's hosts that are among
// `classes`. A host's own word comes before any group's.
std::vector<HostChoice> withoutHostGroups(std::span<const HostChoice> choices,
                                          std::span<const HostClass> classes);

}  // namespace ferry
