#include "gateway/web/http/messages.h"

#include <charconv>

#include "gateway/syntax/words.h"

namespace ferry::web {
namespace {

std::optional<std::string> percentDecoded(std::string_view text, char forPlus) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at] == '+' ? forPlus : text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (digits.size() < 2 ||
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
      return std::nullopt;
    decoded += static_cast<char>(byte);
    at += 2;
  }
  return decoded;
}

}  // namespace

bool readTarget(std::string_view target, HttpRequest& request) {
  const std::optional<std::string> path = percentDecoded(syntax::takeUntil(target, '?'), '+');
  if (!path || !path->starts_with('/')) return false;
  request.path = *path;
  while (!target.empty()) {
    std::string_view pair = syntax::takeUntil(target, '&');
    if (pair.empty()) continue;
    const std::optional<std::string> name = percentDecoded(syntax::takeUntil(pair, '='), ' ');
    const std::optional<std::string> value = percentDecoded(pair, ' ');
    if (!name || !value) return false;
    request.query.push_back({*name, *value});
  }
  return true;
}

}  // namespace ferry::web
