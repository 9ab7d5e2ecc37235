// Parses the time intervals of `-C`, `-D` and `-S` in `bacct` and `bhist`, which are in local time.
#pragma once

#include <optional>
#include <string_view>

#include "gateway/syntax/options.h"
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

// Parses the value of that option, if it was given.
std::optional<TimeInterval> intervalOf(const syntax::Arguments& arguments, std::string_view option);

}  // namespace ferry
