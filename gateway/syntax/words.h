// The errors, words and numbers that all of the parsers in this folder share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

// Names the cause for the user, without a final full stop.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Part of LSF's language that Ferry refuses by name.
class Unsupported : public Error {
 public:
  explicit Unsupported(const std::string& what) : Error(what + " is not supported by Ferry") {}
};

// LSF's message for one kind of bad input.
struct Complaint {
  std::string_view words;

  // Throws Error, as `text: words; cause`.
  [[noreturn]] void refuse(std::string_view text, std::string_view cause) const;
};

inline constexpr std::string_view kBlanks = " \t\r\n\f\v";
inline constexpr auto kNowhere = std::string_view::npos;

std::string_view trim(std::string_view text);
std::string upperCase(std::string_view text);
std::string lowerCase(std::string_view text);

// Removes and returns what comes before the first `separator`, or all of `text`.
std::string_view takeUntil(std::string_view& text, char separator);

std::vector<std::string> splitWords(std::string_view text);
std::string join(std::span<const std::string> words, std::string_view separator);

// Only '*' is special, since job names are full of brackets.
bool matchesPattern(std::string_view pattern, std::string_view text);

// Decimal digits and nothing else, up to `max`.
std::optional<std::uint64_t> parseNumber(std::string_view text, std::uint64_t max);

// The same, with or without a fraction.
std::optional<double> parseDecimal(std::string_view text);

// The start of a user's text, short enough to quote in a message.
std::string excerpt(std::string_view text);

// Throws Error if `size` is past `bound`.
void checkBound(std::string_view what, std::size_t size, std::size_t bound,
                std::string_view unit = "bytes");

}  // namespace ferry::syntax
