#include "gateway/syntax/slurm/field_formats.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/syntax/slurm/job_id_words.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::size_t kWidestSlurmColumn = 10'000;
constexpr std::size_t kNamedColumnWidth = 20;

bool takeFormatMark(std::string_view& text, char mark) {
  const bool found = text.starts_with(mark);
  if (found) text.remove_prefix(1);
  return found;
}

std::size_t takeColumnWidth(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  const auto width = digits.empty() ? 0 : parseNumber(digits, kWidestSlurmColumn);
  if (!width) {
    throw Error(fmt::format("Invalid format specification: {} is wider than {}", excerpt(digits),
                            kWidestSlurmColumn));
  }
  return *width;
}

void checkColumnCount(const std::vector<SlurmColumn>& columns) {
  if (columns.empty()) throw Error("Format option lacks specification");
  checkBound("The format", columns.size(), bounds::kListEntries, "fields");
}

}  // namespace

SlurmFormat parseLetterFormat(std::string_view text) {
  SlurmFormat format{.prefix = std::string(takeUntil(text, '%'))};
  while (!text.empty()) {
    std::string_view part = takeUntil(text, '%');
    if (part.empty()) continue;
    SlurmColumn& column = format.columns.emplace_back();
    column.alignRight = takeFormatMark(part, '.');
    column.fitsValues = takeFormatMark(part, '#');
    column.width = takeColumnWidth(part);
    if (part.empty()) throw Error("Invalid format specification: a width has no field");
    column.field = part.substr(0, 1);
    column.suffix = part.substr(1);
  }
  if (format.prefix.empty() || !format.columns.empty()) checkColumnCount(format.columns);
  return format;
}

SlurmFormat parseNamedFormat(std::string_view text) {
  SlurmFormat format;
  while (!text.empty()) {
    std::string_view part = takeUntil(text, ',');
    if (trim(part).empty()) continue;
    const bool hasWidth = part.find(':') != kNowhere;
    SlurmColumn& column = format.columns.emplace_back();
    column.field = trim(takeUntil(part, ':'));
    if (column.field.size() < 2) throw Error("Invalid format specification: " + column.field);
    column.alignRight = takeFormatMark(part, '.');
    column.width = hasWidth ? takeColumnWidth(part) : kNamedColumnWidth;
    column.suffix = part;
  }
  checkColumnCount(format.columns);
  return format;
}

std::vector<SlurmColumn> parseAccountingFormat(std::string_view text) {
  std::vector<SlurmColumn> columns;
  for (const std::string& word : splitOutsideBrackets(text)) {
    std::string_view width = word;
    SlurmColumn& column = columns.emplace_back();
    column.field = takeUntil(width, '%');
    column.alignRight = !takeFormatMark(width, '-');
    column.width = takeColumnWidth(width);
    if (column.field.empty())
      throw Error(fmt::format("Invalid field requested: \"{}\"", excerpt(word)));
  }
  checkColumnCount(columns);
  return columns;
}

std::vector<SlurmSortKey> parseSlurmSort(std::string_view text) {
  checkBound("The sort order", text.size(), bounds::kListEntries);
  std::vector<SlurmSortKey> keys;
  bool descending = false;
  for (const char letter : text) {
    if (letter == '-' || letter == '+' || letter == ',' || letter == '#') {
      descending = letter == '-';
    } else {
      keys.push_back({letter, std::exchange(descending, false)});
    }
  }
  return keys;
}

}  // namespace ferry::syntax
