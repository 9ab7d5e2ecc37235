// The form of an access token: `ferry_` and 64 hexadecimal digits.
#pragma once

#include <string>
#include <string_view>

#include "schema/access_token.h"

namespace ferry {

std::string tokenFrom(const Token& random, const Token& moreRandom);

// Whether any part of the text has that form.
bool containsAccessToken(std::string_view text);

// The short name by which people list and revoke a token. It tells nothing of the token itself.
std::string idOf(const AccessToken& token);

}  // namespace ferry
