#include "gateway/reports/display.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <utility>

#include "gateway/syntax/output_format.h"
#include "platform/host.h"

namespace ferry {
namespace {

std::string cut(std::string text, std::size_t width, Overflow overflow) {
  const std::size_t count = characterCount(text);
  if (count <= width || overflow == Overflow::Spill) return text;
  if (overflow == Overflow::KeepHead) return std::string(firstCharacters(text, width));
  return text.replace(0, firstCharacters(text, count - width + 1).size(), 1, '*');
}

std::string formatTime(WallTime time, const char* format) {
  if (time == WallTime()) return "";
  const std::tm local = localCalendar(time);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &local)};
}

// The size in the unit with this prefix, or with 0 in the largest that fits, and the prefix.
std::pair<double, char> scaledSize(std::uint64_t bytes, char prefix) {
  constexpr double kStep = 1024;
  auto size = static_cast<double>(bytes);
  char unit = 0;
  for (const char candidate : syntax::kUnitPrefixes) {
    unit = candidate;
    size /= kStep;
    if (prefix == 0 ? size < kStep : prefix == unit) break;
  }
  return {size, unit};
}

}  // namespace

std::string orDash(std::string text) { return text.empty() ? "-" : std::move(text); }

Column numberColumn(std::string title, std::size_t width) {
  return {.title = std::move(title), .width = width, .alignRight = true};
}

void Table::addNumberColumns(std::initializer_list<const char*> titles, std::size_t width) {
  for (const char* title : titles) columns.push_back(numberColumn(title, width));
}

std::string Table::header() const {
  if (!headed) return "";
  Table heading = *this;
  std::vector<std::string> titles;
  for (Column& column : heading.columns) {
    titles.push_back(column.title);
    if (column.overflow == Overflow::KeepTail) column.overflow = Overflow::KeepHead;
  }
  return heading.row(titles);
}

std::string Table::row(std::span<const std::string> cells) const {
  constexpr std::size_t kUsualBytes = 100;
  std::string line;
  line.reserve(kUsualBytes);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = columns.at(i);
    const std::string text =
        cut(printable(cells[i]), column.width, wide ? Overflow::Spill : column.overflow);
    const std::size_t padding = column.width - std::min(column.width, characterCount(text));
    if (column.alignRight) line.append(padding, ' ');
    line += text;
    if (i + 1 < cells.size()) line.append(column.alignRight ? 0 : padding, ' ').append(delimiter);
  }
  line += '\n';
  return line;
}

std::string Table::row(std::initializer_list<std::string> cells) const {
  return row(std::span(cells.begin(), cells.size()));
}

std::string Table::fitted(std::span<const std::vector<std::string>> rows) const {
  Table table = *this;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::size_t& width = table.columns[i].width;
    width = std::max(width, columns[i].title.size());
    for (const auto& cells : rows) width = std::max(width, characterCount(printable(cells.at(i))));
  }
  std::string text = table.header();
  for (const auto& cells : rows) text += table.row(cells);
  return text;
}

std::string wrapLine(std::string_view text, std::size_t indent) {
  constexpr std::size_t kWidth = 79;
  const std::string safe = printable(text);
  std::string_view rest = safe;
  std::string lines;
  std::size_t blanks = 0;
  do {
    const std::string_view piece = firstCharacters(rest, kWidth - blanks);
    lines.append(blanks, ' ').append(piece).push_back('\n');
    rest.remove_prefix(piece.size());
    blanks = indent;
  } while (!rest.empty());
  return lines;
}

std::tm localCalendar(WallTime time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time.time_since_epoch()).count();
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  return fields;
}

std::string shortTime(WallTime time) { return formatTime(time, "%b %e %R"); }

std::string timeWithYear(WallTime time) { return formatTime(time, "%b %e %T %Y"); }

std::string numericTime(WallTime time) { return formatTime(time, "%m/%d-%T"); }

std::string longTime(WallTime time, bool withYear) {
  return formatTime(time, withYear ? "%a %b %e %T %Y" : "%a %b %e %T");
}

std::string timeAhead(WallTime time) {
  return longTime(time, time >= wallNow() + std::chrono::months(6));
}

Seconds elapsed(WallTime from, WallTime to) {
  return std::max(Seconds(), std::chrono::floor<Seconds>(to) - std::chrono::floor<Seconds>(from));
}

std::string roughDuration(Seconds duration) {
  using std::chrono::days, std::chrono::hours, std::chrono::minutes;
  if (duration >= days(2)) return fmt::format("{}d", duration / days(1));
  if (duration >= hours(2)) return fmt::format("{}h", duration / hours(1));
  if (duration >= minutes(2)) return fmt::format("{}m", duration / minutes(1));
  return fmt::format("{}s", duration.count());
}

std::string memorySize(std::uint64_t bytes) { return shortMemorySize(bytes) + "bytes"; }

std::string shortMemorySize(std::uint64_t bytes) {
  const auto [size, unit] = scaledSize(bytes, 0);
  return fmt::format("{} {}", std::round(size * 10) / 10, unit);
}

std::string compactSize(std::uint64_t bytes) {
  if (bytes == 0) return "0M";
  std::string text = shortMemorySize(bytes);
  std::erase(text, ' ');
  return text;
}

std::string sizeIn(std::uint64_t bytes, char unit, SizeForm form) {
  if (unit == syntax::kFittingUnit || (unit == 0 && form == SizeForm::Compact))
    return compactSize(bytes);
  if (unit == 0) return form == SizeForm::Words ? memorySize(bytes) : shortMemorySize(bytes);
  // It is rounded up, so that a small size does not show as none.
  std::string number = fmt::format("{:.2f}", std::ceil(scaledSize(bytes, unit).first * 100) / 100);
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number + unit;
}

}  // namespace ferry
