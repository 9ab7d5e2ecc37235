// Reads the options that Slurm's listing and control commands have in common. Each function throws
// syntax::Error for a bad value.
#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/commands/session.h"
#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/reports/slurm/slurm_site.h"
#include "platform/long_options.h"

namespace ferry {

// Adds the options that are not given and whose variables are set. Each pair is a variable and an
// option's name.
LongArguments withVariables(
    LongArguments arguments,
    std::initializer_list<std::pair<const char*, std::string_view>> variables);

// `names` has blanks between the options that Ferry does not support.
void refuseLongOptions(const LongArguments& arguments, std::string_view names);

// The entries of the lists that were given with that option. An empty list is an error, since an
// unset shell variable must not widen a selection.
std::vector<std::string> listedWith(const LongArguments& arguments, std::string_view name);

// The names in a list such as `n[01-04],login`, in its order.
std::vector<std::string> nodesIn(std::string_view list);
// The nodes of the lists that were given with that option.
std::set<std::string> chosenNodes(const LongArguments& arguments, std::string_view name);

// Whether `typed` is the start of `word`, of three letters at least and in any letter case.
bool abbreviates(std::string_view typed, std::string_view word);

// The clusters of --clusters, with `all` written out. Empty if the option is not given.
std::vector<std::string> chosenClusters(Session& session, const LongArguments& arguments);

// Follows SLURM_TIME_FORMAT, --noconvert and --units.
SlurmContext slurmContextFor(const Session& session, const LongArguments& arguments);

// If `clusters` is not empty, the site has only their nodes.
SlurmSite describeSlurmSite(Session& session, const std::vector<std::string>& clusters);

// The line with the date that begins a long listing.
std::string listingDateLine(WallTime now);

}  // namespace ferry
