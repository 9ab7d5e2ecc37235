#include "tests/bench/scripted_slurm/row_format.h"

#include <fmt/core.h>

namespace ferry::bench {
namespace {

// Reads `[.][width]` from the start of `text`, and returns the rest.
std::string_view takeWidth(std::string_view text, Column& column) {
  column.alignsRight = text.starts_with('.');
  text.remove_prefix(column.alignsRight ? 1 : 0);
  column.width = leadingNumber(text);
  return text.substr(std::min(text.find_first_not_of("0123456789"), text.size()));
}

// `name[:[.][width][suffix]],...`
std::vector<Column> namedColumns(std::string_view format) {
  constexpr std::size_t kDefaultWidth = 20;
  std::vector<Column> columns;
  for (const std::string_view part : partsOf(format, ",")) {
    const std::size_t colon = part.find(':');
    Column column{std::string(part.substr(0, colon)), kDefaultWidth};
    if (colon != std::string_view::npos) column.suffix = takeWidth(part.substr(colon + 1), column);
    columns.push_back(std::move(column));
  }
  return columns;
}

// `%[.][width]letter[suffix]...`
std::vector<Column> letteredColumns(std::string_view format) {
  if (!format.starts_with('%')) throw Unscripted("a format that does not begin with a field");
  std::vector<Column> columns;
  for (const std::string_view part : partsOf(format, "%")) {
    Column& column = columns.emplace_back();
    const std::string_view rest = takeWidth(part, column);
    column.name = rest.substr(0, 1);
    column.suffix = rest.substr(1);
  }
  return columns;
}

}  // namespace

void Column::append(std::string_view value, std::string& text) const {
  if (width > 0) value = value.substr(0, width);
  const std::size_t blanks = width > 0 ? width - value.size() : 0;
  if (alignsRight) text.append(blanks, ' ');
  text += value;
  if (!alignsRight) text.append(blanks, ' ');
  text += suffix;
}

std::vector<Column> columnsOf(const SlurmCall& call, const SlurmOptions& options,
                              const std::string& prefix) {
  if (!options.has("noheader")) throw Unscripted("the header of " + call.words[0]);
  if (options.has("Format")) return namedColumns(options.value("Format"));
  if (options.has("format")) return letteredColumns(options.value("format"));
  const std::string named = call.variable(prefix + "_FORMAT2");
  return named.empty() ? letteredColumns(call.variable(prefix + "_FORMAT")) : namedColumns(named);
}

std::string slurmDuration(std::size_t seconds) {
  const std::size_t minutes = seconds / 60;
  const std::size_t hours = minutes / 60;
  if (hours == 0) return fmt::format("{}:{:02}", minutes, seconds % 60);
  if (hours < 24) return fmt::format("{}:{:02}:{:02}", hours, minutes % 60, seconds % 60);
  return fmt::format("{}-{:02}:{:02}:{:02}", hours / 24, hours % 24, minutes % 60, seconds % 60);
}

}  // namespace ferry::bench
