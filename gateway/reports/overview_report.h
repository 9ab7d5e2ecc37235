// The screen of `ferry top`.
#pragma once

#include "schema/client.h"

namespace ferry {

// Safe to print.
std::string overviewReport(const Overview& overview, WallTime now);

// Whom a counter of a limit is about, such as `ann, west`. Empty if it counts everybody together.
std::string holderOf(const LimitRow& row);

}  // namespace ferry
