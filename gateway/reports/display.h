// Puts users' bytes, times and sizes into text that is safe to show.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ctime>
#include "platform/text.h"
#include "schema/types.h"

namespace ferry {

std::string orDash(std::string text);

// What becomes of text that is wider than its column.
enum class Overflow : std::uint8_t {
  Spill,
  KeepHead,
  KeepTail,  // Behind a '*'.
};

struct Column {
  std::string title;
  std::size_t width = 0;
  Overflow overflow = Overflow::Spill;
  bool alignRight = false;
};

Column numberColumn(std::string title, std::size_t width);

// Every cell is made printable, and every line ends in a newline.
struct Table {
  std::vector<Column> columns;
  bool wide = false;  // Nothing is cut.
  std::string delimiter = " ";
  bool headed = true;  // If not, header() is empty.

  void addNumberColumns(std::initializer_list<const char*> titles, std::size_t width = 0);

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string row(std::span<const std::string> cells) const;
  [[nodiscard]] std::string row(std::initializer_list<std::string> cells) const;
  // The header and the rows, with each column widened to hold them.
  [[nodiscard]] std::string fitted(std::span<const std::vector<std::string>> rows) const;
};

// What -w and -noheader ask of a table.
struct TableStyle {
  bool wide = false;
  bool header = true;

  [[nodiscard]] Table table(std::vector<Column> columns) const {
    return {.columns = std::move(columns), .wide = wide, .headed = header};
  }
};

// Describes each item, with a line of dashes between them, as in `bqueues -l`.
std::string paragraphsOf(const auto& items, const auto& describe) {
  const std::string rule = '\n' + std::string(79, '-') + '\n';
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : rule) + describe(item);
  return text;
}

// The width of a longTime() and the `: ` after it.
constexpr std::size_t eventIndent(bool withYear) { return withYear ? 26 : 21; }

// A printable line, cut at column 79 and continued after `indent` blanks, as in `bjobs -l`.
std::string wrapLine(std::string_view text, std::size_t indent = eventIndent(false));

std::tm localCalendar(WallTime time);

// In local time; empty for "never".
std::string shortTime(WallTime time);                        // `Mar  9 22:35`
std::string timeWithYear(WallTime time);                     // `Mar  9 22:35:00 2024`
std::string numericTime(WallTime time);                      // `03/09-22:35:00`
std::string longTime(WallTime time, bool withYear = false);  // `Thu Dec 12 16:31:03`
// As longTime(), and with the year if the time is more than half a year away from now.
std::string timeAhead(WallTime time);

// Never below zero, though clocks differ.
Seconds elapsed(WallTime from, WallTime to);

// `40s`, `5m`, `3h` or `2d`.
std::string roughDuration(Seconds duration);

// `9.9 Gbytes`, in the largest unit that fits.
std::string memorySize(std::uint64_t bytes);
// The same as `9.9 G`, and as `9.9G`.
std::string shortMemorySize(std::uint64_t bytes);
std::string compactSize(std::uint64_t bytes);

// The three forms above.
enum class SizeForm : std::uint8_t { Words, Short, Compact };

// The size in a unit of syntax::FieldChoice, as in `0.01G`. With no unit, it has the given form.
std::string sizeIn(std::uint64_t bytes, char unit, SizeForm form);

}  // namespace ferry
