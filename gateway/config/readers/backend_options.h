// BACKEND_OPTIONS: the administrator's own words on a back end's command line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/backend.h"

namespace ferry::conf {

// Splits at blanks. Quotes group words as in a shell, but an unclosed quote is an ordinary
// character.
std::vector<std::string> splitQuotedWords(std::string_view text);

// Returns the first word in which a user's project or group (%P, %G) could become an option, or an
// empty text.
std::string findUnsafeWord(std::span<const std::string> words, const BackendTraits& backend);

}  // namespace ferry::conf
