// Formats the screen of `ferry top`.
#pragma once

#include "schema/client.h"

namespace ferry {

// The text is safe to print.
std::string overviewReport(const Overview& overview, WallTime now);

// Returns the user, queue, project or cluster that a limit's counter is for, such as `ann, west`.
// It is empty if the counter covers everybody together.
std::string holderOf(const LimitRow& row);

}  // namespace ferry
