// The files of page/, built into the program.
#pragma once

#include <string_view>

namespace ferry::web {

extern const std::string_view kPageMarkup;
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;

}  // namespace ferry::web
