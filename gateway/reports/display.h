// Puts users' bytes, times and sizes into text that is safe to show.
#pragma once

#include <span>
#include <string>
#include <string_view>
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

  void addNumberColumns(std::initializer_list<const char*> titles, std::size_t width = 0);

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string row(std::span<const std::string> cells) const;
  [[nodiscard]] std::string row(std::initializer_list<std::string> cells) const;
  // The header and the rows, with each column widened to hold them.
  [[nodiscard]] std::string fitted(std::span<const std::vector<std::string>> rows) const;
};

// Describes each item, with a line of dashes between them, as in `bqueues -l`.
std::string paragraphsOf(const auto& items, const auto& describe) {
  const std::string rule = '\n' + std::string(79, '-') + '\n';
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : rule) + describe(item);
  return text;
}

// A printable line, cut at column 79 and continued after 21 blanks, as in `bjobs -l`.
std::string wrapLine(std::string_view text);

std::tm localCalendar(WallTime time);

// In local time; empty for "never".
std::string shortTime(WallTime time);  // `Mar  9 22:35`
std::string longTime(WallTime time);   // `Thu Dec 12 16:31:03`
// As longTime(), and with the year if the time is more than half a year away from now.
std::string timeAhead(WallTime time);

// Never below zero, though clocks differ.
Seconds elapsed(WallTime from, WallTime to);

// `40s`, `5m`, `3h` or `2d`.
std::string roughDuration(Seconds duration);

// `9.9 Gbytes`, in the unit with this prefix, or else in the largest that fits.
std::string memorySize(std::uint64_t bytes, char prefix = 0);
// The same as `9.9 G`.
std::string shortMemorySize(std::uint64_t bytes, char prefix = 0);

}  // namespace ferry
