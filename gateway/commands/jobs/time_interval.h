// Parses the time intervals of `bacct -C`, `-D` and `-S`, which are in local time.
#pragma once

#include <string_view>

#include "schema/types.h"

namespace ferry {

struct TimeInterval {
  WallTime begin = WallTime::min();
  WallTime end = WallTime::max();  // Exclusive.

  [[nodiscard]] bool contains(WallTime time) const { return begin <= time && time < end; }
};

// Parses `from,to`, where either may be left out, or a single time. A time has the form
// `[[year/]month/][day][/hour:[minute]]`, and covers the whole of its last unit: a day alone means
// all of that day. `.` is now, and `.-TIME` is that long ago. Throws syntax::Error.
TimeInterval parseTimeInterval(std::string_view text, WallTime now);

}  // namespace ferry
