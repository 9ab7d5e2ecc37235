// Takes apart what back ends and the kernel print.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace ferry {

using WordList = std::initializer_list<std::string_view>;

// None of the parts is empty.
inline std::vector<std::string_view> partsOf(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

inline std::vector<std::string_view> linesOf(std::string_view text) {
  return partsOf(text, "\r\n");
}

// The number that the text starts with, or 0 if there is none.
template <class Number = std::uint32_t>
Number leadingNumber(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

inline bool isOneOf(std::string_view word, WordList words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool mentions(std::string_view text, WordList words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

// The first of `words` that the text has, or empty.
inline std::string_view firstMentioned(std::string_view text, WordList words) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return mentions(text, {word}); });
  return found == words.end() ? "" : *found;
}

}  // namespace ferry
