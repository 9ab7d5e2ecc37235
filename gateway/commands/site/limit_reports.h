// `blimits`. Everything returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

bool limitsForwarding(const LimitRow& row);

// Whether a row counts the jobs of a user, queue, project or cluster. `names` holds its name and
// then the groups that it belongs to.
bool covers(const Consumer& consumer, std::span<const std::string> names);

// Use against the maximum, of the limits on forwarding or else of those on running here. Empty if
// no row is of that kind.
std::string limitTable(std::span<const LimitRow> rows, bool forwarding);

// The limits in the form of lsb.resources, each under the file and line that it came from.
std::string limitSections(std::span<const LimitRow> rows);

}  // namespace ferry
