// The time intervals of `bacct -C`, `-D` and `-S`, in local time.
#pragma once

#include <string_view>

#include "schema/types.h"

namespace ferry {

struct TimeInterval {
  WallTime begin = WallTime::min();
  WallTime end = WallTime::max();  // The first moment after it.

  [[nodiscard]] bool contains(WallTime time) const { return begin <= time && time < end; }
};

// `from,to`, where either may be left out, or one time. A time is `[[year/]month/][day][/hour:
// [minute]]` and stands for all of its last unit; `.` is now, and `.-TIME` is that long ago.
// Throws syntax::Error.
TimeInterval parseTimeInterval(std::string_view text, WallTime now);

}  // namespace ferry
