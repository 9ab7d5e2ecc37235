// The times that bound what `sacct` lists.
#pragma once

#include <ctime>
#include <string_view>

#include "schema/types.h"

namespace ferry::syntax {

struct SlurmMoment {
  std::tm calendar{};  // In local time, for mktime().
  Seconds offset{};    // It is added to that.
};

// `2027-01-31T12:00`, `01/31/27-12:00`, `0131`, `12:00`, `today` or `now-2days`. What the text
// leaves out comes from `now`, except that a day begins at midnight. Throws Error.
SlurmMoment parseSlurmMoment(std::string_view text, const std::tm& now);

}  // namespace ferry::syntax
