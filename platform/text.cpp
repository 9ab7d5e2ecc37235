#include "platform/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <nlohmann/json.hpp>

namespace ferry {
namespace {

struct Character {
  std::string_view bytes;
  char32_t code = 0;
  bool valid = false;
};

bool isContinuation(char byte) { return std::countl_one(static_cast<unsigned char>(byte)) == 1; }

// Decodes the first UTF-8 character. If that is malformed, the result is the first byte, marked as
// invalid.
Character firstCharacter(std::string_view text) {
  static constexpr std::array<char32_t, 5> kSmallestOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return {text.substr(0, 1), lead, true};
  const Character invalid{text.substr(0, 1)};
  if (length == 1 || length >= kSmallestOfLength.size() || length > text.size()) return invalid;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!isContinuation(byte)) return invalid;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kSmallestOfLength.at(length) || code > 0x10FFFF || surrogate) return invalid;
  return {text.substr(0, length), code, true};
}

// These are the control characters, the line separators and the bidirectional overrides.
bool steersDisplay(char32_t code) {
  return code < ' ' || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

bool isPlainAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

std::string printable(std::string_view bytes) {
  if (isPlainAscii(bytes)) return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const Character character = firstCharacter(bytes);
    bytes.remove_prefix(character.bytes.size());
    if (character.valid && !steersDisplay(character.code)) {
      text += character.bytes;
    } else if (character.code == '\n' || character.code == '\t') {
      text += character.code == '\n' ? "\\n" : "\\t";
    } else {
      for (const char byte : character.bytes) {
        text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    }
  }
  return text;
}

std::string jsonString(std::string_view bytes) {
  // JSON itself escapes only the ASCII controls, so a text with any control is written as ASCII.
  const bool asAscii = printable(bytes) != bytes;
  return nlohmann::json(bytes).dump(-1, ' ', asAscii, nlohmann::json::error_handler_t::replace);
}

std::string toHex(std::span<const std::uint8_t> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string toHex(std::string_view bytes) {
  return toHex({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
}

std::size_t characterCount(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, isContinuation));
}

std::string_view firstCharacters(std::string_view text, std::size_t count) {
  std::size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    end += firstCharacter(text.substr(end)).bytes.size();
  }
  return text.substr(0, end);
}

}  // namespace ferry
