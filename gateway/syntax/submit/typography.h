// Directives that were copied from a web page or a slide often have its dashes, quotes and spaces.
#pragma once

#include <string>
#include <string_view>

namespace ferry::syntax {

// Makes a dash that begins a word, curly quotes round words and no-break spaces plain, and drops
// spaces of no width. Text within plain quotes stays as it is.
std::string withPlainTypography(std::string_view line);

}  // namespace ferry::syntax
