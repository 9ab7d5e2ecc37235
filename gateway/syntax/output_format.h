// The format of a listing: `-o "field[:[-][width]][:unit] ... [delimiter='c']"`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

// The prefixes of units of memory, each 1024 times the one before.
inline constexpr std::string_view kUnitPrefixes = "KMGTPEZ";
// It asks for the largest unit that fits, written as its prefix alone.
inline constexpr char kFittingUnit = 'S';

struct FieldChoice {
  std::string name;  // As typed.
  bool padded = false;
  std::size_t width = 0;  // 0: the field's own.
  bool alignRight = false;
  char unit = 0;  // One of kUnitPrefixes, kFittingUnit, or 0 for the field's usual form.

  bool operator==(const FieldChoice&) const = default;
};

struct OutputFormat {
  std::vector<FieldChoice> fields;  // Never empty.
  std::string delimiter = " ";
};

// Reads a unit such as `G`, `gb` or `S`, and returns nothing for any other text.
std::optional<char> parseDisplayUnit(std::string_view text);

// Throws Error. Whether the fields exist is for the caller to say.
OutputFormat parseOutputFormat(std::string_view text);

}  // namespace ferry::syntax
