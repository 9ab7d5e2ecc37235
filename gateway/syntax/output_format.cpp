#include "gateway/syntax/output_format.h"

#include <fmt/core.h>

#include <cctype>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::string_view kDelimiterKey = "DELIMITER=";

// Consumes `'c'`, `"c"` or a bare word.
std::string takeDelimiter(std::string_view& text) {
  const bool quoted = text.starts_with('\'') || text.starts_with('"');
  const char end = quoted ? text.front() : ' ';
  if (quoted) text.remove_prefix(1);
  const bool closed = !quoted || text.find(end) != std::string_view::npos;
  const std::string_view delimiter = takeUntil(text, end);
  if (!closed || delimiter.empty()) throw Error("Bad delimiter in -o; write delimiter='c'");
  return std::string(delimiter);
}

FieldChoice parseField(std::string_view word) {
  std::string_view rest = word;
  FieldChoice field{.name = std::string(takeUntil(rest, ':'))};
  // In `max_mem:G` the width is left out, colon and all.
  const bool unitAlone = !rest.empty() && std::isalpha(static_cast<unsigned char>(rest[0])) != 0;
  field.padded = field.name.size() < word.size() && !unitAlone;
  std::string_view width = unitAlone ? "" : takeUntil(rest, ':');
  field.alignRight = width.starts_with('-');
  if (field.alignRight) width.remove_prefix(1);
  if (!width.empty()) {
    field.width = parseNumber(width, bounds::kTextBytes).value_or(0);
    if (field.width == 0) {
      throw Error(fmt::format("{}: Bad width in -o; it must be from 1 to {}", excerpt(word),
                              bounds::kTextBytes));
    }
  }
  if (rest.empty()) return field;
  const std::optional<char> unit = parseDisplayUnit(rest);
  if (!unit) throw Error(fmt::format("{}: Bad unit in -o", excerpt(word)));
  field.unit = *unit;
  return field;
}

}  // namespace

std::optional<char> parseDisplayUnit(std::string_view text) {
  const std::string unit = upperCase(text);
  if (unit == std::string_view(&kFittingUnit, 1)) return kFittingUnit;
  const bool isUnit = !unit.empty() && kUnitPrefixes.find(unit.front()) != kNowhere &&
                      (unit.size() == 1 || unit.substr(1) == "B");
  return isUnit ? std::optional(unit.front()) : std::nullopt;
}

OutputFormat parseOutputFormat(std::string_view text) {
  OutputFormat format;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    if (upperCase(text.substr(0, kDelimiterKey.size())) == kDelimiterKey) {
      text.remove_prefix(kDelimiterKey.size());
      format.delimiter = takeDelimiter(text);
      continue;
    }
    const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
    format.fields.push_back(parseField(word));
    text.remove_prefix(word.size());
    checkBound("-o", format.fields.size(), bounds::kListEntries, "fields");
  }
  if (format.fields.empty()) throw Error("-o names no field");
  return format;
}

}  // namespace ferry::syntax
