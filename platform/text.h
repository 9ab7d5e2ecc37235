// Turns arbitrary bytes into text that is safe in a terminal, a log or a JSON document.
#pragma once

#include <cstdint>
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

std::string toHex(std::span<const std::uint8_t> bytes);
std::string toHex(std::string_view bytes);

// These count the characters of UTF-8 text.
std::size_t characterCount(std::string_view text);
std::string_view firstCharacters(std::string_view text, std::size_t count);

}  // namespace ferry
