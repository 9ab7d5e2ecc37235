// Dates as the user's clock and time zone have them.
#pragma once

#include "gateway/syntax/times.h"
#include "schema/types.h"

namespace ferry {

// The first moment from now on that fits the pattern.
WallTime nextLocalTime(const syntax::TimePattern& pattern);
WallTime nextLocalTimeFrom(const syntax::TimePattern& pattern, WallTime from);

}  // namespace ferry
