// BACKEND_OPTIONS: the administrator's own words on a back end's command line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/backend.h"

namespace ferry::conf {

// Split at blanks. Quotes group as in a shell, and one that nothing closes is only a character.
std::vector<std::string> splitQuotedWords(std::string_view text);

// The first word in which a user's project or group (%P, %G) could make an option, or empty.
std::string findUnsafeWord(std::span<const std::string> words, const BackendTraits& backend);

}  // namespace ferry::conf
