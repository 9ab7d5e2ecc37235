// The condition of `#if time(...)`.
#pragma once

#include <bitset>
#include <string_view>

#include "gateway/syntax/windows.h"

namespace ferry::conf {

// It has a bit for each minute of the week, starting on Sunday.
using Week = std::bitset<syntax::kWeek.count()>;

// Parses `time(WINDOW ...)` terms, joined by `&&`, `||`, `!` and parentheses. Throws syntax::Error.
Week parseCondition(std::string_view text);

}  // namespace ferry::conf
