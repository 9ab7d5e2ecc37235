// Turns arbitrary bytes into text that is safe in a terminal, a log or a JSON document.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ferry {

// One line that cannot steer a terminal: controls, and bytes that are not UTF-8, become `\n` or
// `\x1b`. Applying it twice changes nothing more.
std::string printable(std::string_view bytes);

// A JSON string with its quotes, which cannot steer a terminal either. Bytes that are not UTF-8
// become U+FFFD.
std::string jsonString(std::string_view bytes);

// Returns nullopt unless the whole text is a decimal number that fits the type.
template <class Number = std::uint64_t>
std::optional<Number> wholeNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string toHex(std::span<const std::uint8_t> bytes);
std::string toHex(std::string_view bytes);

// These count the characters of UTF-8 text.
std::size_t characterCount(std::string_view text);
std::string_view firstCharacters(std::string_view text, std::size_t count);

}  // namespace ferry
