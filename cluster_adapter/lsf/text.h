// Takes LSF's tables and files apart.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace ferry::lsf {

using Words = std::initializer_list<std::string_view>;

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

inline bool isOneOf(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

inline bool mentions(std::string_view text, Words words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

}  // namespace ferry::lsf
