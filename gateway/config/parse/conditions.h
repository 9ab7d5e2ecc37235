// The condition of `#if time(...)`.
#pragma once

#include <bitset>
#include <string_view>

#include "gateway/syntax/windows.h"

namespace ferry::conf {

// A bit for each minute, from Sunday on.
using Week = std::bitset<syntax::kWeek.count()>;

// `time(WINDOW ...)`, joined by `&&`, `||`, `!` and parentheses. Throws syntax::Error.
Week parseCondition(std::string_view text);

}  // namespace ferry::conf
