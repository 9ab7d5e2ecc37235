#include "schema/logic/access_tokens.h"

#include <span>

#include "platform/text.h"

namespace ferry {
namespace {

constexpr std::string_view kTokenPrefix = "ferry_";
constexpr std::size_t kTokenDigits = 4 * sizeof(Token);
constexpr std::size_t kTokenIdBytes = 6;

}  // namespace

std::string tokenFrom(const Token& random, const Token& moreRandom) {
  return std::string(kTokenPrefix) + toHex(random) + toHex(moreRandom);
}

bool containsAccessToken(std::string_view text) {
  for (std::size_t at = 0; (at = text.find(kTokenPrefix, at)) != std::string_view::npos;) {
    at += kTokenPrefix.size();
    const std::string_view digits = text.substr(at, kTokenDigits);
    if (digits.size() == kTokenDigits &&
        digits.find_first_not_of("0123456789abcdef") == std::string_view::npos)
      return true;
  }
  return false;
}

std::string idOf(const AccessToken& token) {
  return toHex(std::span(token.hash).first(kTokenIdBytes));
}

}  // namespace ferry
