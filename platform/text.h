// Turns arbitrary bytes into text that is safe in a terminal, a log or a JSON document.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace ferry {

// Returns one line that cannot control a terminal. Control characters, and bytes that are not
// UTF-8, become escapes such as `\n` or `\x1b`. Applying it a second time changes nothing.
std::string printable(std::string_view bytes);

// Returns a quoted JSON string that cannot control a terminal either. Bytes that are not UTF-8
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

// These two count in UTF-8 characters, not in bytes.
std::size_t characterCount(std::string_view text);
std::string_view firstCharacters(std::string_view text, std::size_t count);

}  // namespace ferry
