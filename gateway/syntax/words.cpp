#include "gateway/syntax/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "schema/bounds.h"

namespace ferry::syntax {

void Complaint::refuse(std::string_view text, std::string_view cause) const {
  throw Error(fmt::format("{}: {}; {}", excerpt(text), words, cause));
}

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) + 1 - first);
}

std::string upperCase(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  }
  return upper;
}

std::string lowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.emplace_back(text.substr(0, text.find_first_of(kBlanks)));
  }
  return words;
}

std::string join(std::span<const std::string> words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

bool matchesPattern(std::string_view pattern, std::string_view text) {
  const std::size_t firstStar = pattern.find('*');
  if (firstStar == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, firstStar))) return false;
  text.remove_prefix(firstStar);
  pattern.remove_prefix(firstStar + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos;) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return text.ends_with(pattern);
}

std::optional<std::uint64_t> parseNumber(std::string_view text, std::uint64_t max) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number > max) return std::nullopt;
  return number;
}

std::optional<double> parseDecimal(std::string_view text) {
  if (text.find_first_not_of("0123456789.") != std::string_view::npos) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kExcerptBytes = 80;
  return std::string(text.substr(0, kExcerptBytes)) + (text.size() > kExcerptBytes ? "..." : "");
}

void checkBound(std::string_view what, std::size_t size, std::size_t bound, std::string_view unit) {
  if (size <= bound) return;
  const bool inMiB = bound % bounds::kMiB == 0;
  throw Error(fmt::format("{} is past the bound of {} {}", what,
                          inMiB ? bound / bounds::kMiB : bound, inMiB ? "MiB" : unit));
}

}  // namespace ferry::syntax
