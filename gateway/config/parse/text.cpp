#include "gateway/config/parse/text.h"

#include <fmt/core.h>

#include "gateway/syntax/suggestion.h"

namespace ferry::conf {
namespace {

// Reduces a key to upper-case letters and digits, with FORWARD shortened to FWD as LSF has it.
std::string skeleton(std::string_view word) {
  constexpr std::string_view kSpeltOut = "FORWARD";
  std::string letters = upperCase(word);
  std::erase_if(letters, [](char c) { return !isLetterOrDigit(c); });
  if (letters.starts_with(kSpeltOut)) letters.replace(0, kSpeltOut.size(), "FWD");
  return letters;
}

}  // namespace

bool sameWord(std::string_view a, std::string_view b) {
  return a.size() == b.size() && upperCase(a) == upperCase(b);
}

bool isLetterOrDigit(char c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

std::string_view firstWord(std::string_view text) {
  text = trim(text);
  return text.substr(0, text.find_first_of(kBlanks));
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> found;
  for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
    found.push_back(firstWord(text));
  }
  return found;
}

std::string_view unwrap(std::string_view text, char open, char close) {
  if (!text.starts_with(open) || text.find(close, 1) != text.size() - 1) return text;
  return text.substr(1, text.size() - 2);
}

std::optional<std::size_t> bracketedLength(std::string_view text) {
  const char close = text.front() == '(' ? ')' : ']';
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == text.front()) ++depth;
    if (text[at] == close && --depth == 0) return at + 1;
  }
  return std::nullopt;
}

std::string shown(std::string_view text) {
  constexpr std::size_t kShownBytes = 80;
  const auto continuesCharacter = [](char c) {
    return (static_cast<unsigned char>(c) & 0xc0) == 0x80;
  };
  std::size_t end = std::min(text.size(), kShownBytes);
  while (end > 0 && end < text.size() && continuesCharacter(text[end])) --end;
  return fmt::format("<{}{}>", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

std::string didYouMean(std::string_view meant) {
  return meant.empty() ? "" : fmt::format("; did you mean {}?", meant);
}

bool resembles(std::string_view word, std::string_view known) {
  // Two edits can turn a short word into an unrelated one. RC_HOSTS is not a misspelling of HOSTS.
  constexpr std::size_t kLongWord = 8;
  if (word.size() > 4 * known.size()) return false;
  const std::string wanted = skeleton(known);
  return syntax::withinEdits(skeleton(word), wanted, wanted.size() < kLongWord ? 1 : 2);
}

}  // namespace ferry::conf
