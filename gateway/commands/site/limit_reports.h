// Formats the output of `blimits`. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

bool limitsForwarding(const LimitRow& row);

// Whether a row counts the jobs of a user, queue, project or cluster. `names` holds its name and
// then the groups that it belongs to.
bool covers(const Consumer& consumer, std::span<const std::string> names);

// Shows use against the maximum, for the limits on forwarding if `forwarding` is set, and otherwise
// for the limits on running here. It is empty if no row is of that kind.
std::string limitTable(std::span<const LimitRow> rows, bool forwarding);

// Shows the limits as sections of lsb.resources, each under the file and line that it came from.
std::string limitSections(std::span<const LimitRow> rows);

}  // namespace ferry
