#include "gateway/commands/jobs/time_interval.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <ctime>
#include <optional>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

enum Unit : std::uint8_t { Year, Month, Day, Hour, Minute, UnitCount };
using Calendar = std::array<int, UnitCount>;
using Written = std::array<std::optional<int>, UnitCount>;

constexpr int kTmBaseYear = 1900;
constexpr Calendar kLowest{1970, 1, 1, 0, 0};
constexpr Calendar kHighest{2200, 12, 31, 23, 59};

[[noreturn]] void refuse(std::string_view text) {
  throw syntax::Error(fmt::format(
      "{}: Bad time specification; write it like 2026/3/9/14:30, 3/9, /14: or .-2 for two days ago",
      syntax::excerpt(text)));
}

Calendar calendarOf(WallTime time) {
  const std::tm parts = localCalendar(time);
  return {parts.tm_year + kTmBaseYear, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour,
          parts.tm_min};
}

// A unit that is out of its range carries over into the next.
WallTime timeOf(const Calendar& calendar) {
  std::tm parts{.tm_min = calendar[Minute],
                .tm_hour = calendar[Hour],
                .tm_mday = calendar[Day],
                .tm_mon = calendar[Month] - 1,
                .tm_year = calendar[Year] - kTmBaseYear,
                .tm_isdst = -1};
  return WallTime(Seconds(std::mktime(&parts)));
}

// `form` is the part of `text` that holds the numbers. The whole `text` is quoted in errors.
Written readUnits(std::string_view form, std::string_view text) {
  Written written;
  const auto take = [&](std::size_t unit, std::string_view digits) {
    constexpr std::uint64_t kMost = 9999;
    if (digits.empty()) return;
    const auto number = syntax::parseNumber(digits, kMost);
    if (!number) refuse(text);
    written.at(unit) = static_cast<int>(*number);
  };
  if (form.find(':') != std::string_view::npos) {
    const std::size_t slash = form.rfind('/');
    std::string_view clock = slash == std::string_view::npos ? form : form.substr(slash + 1);
    form = form.substr(0, slash == std::string_view::npos ? 0 : slash);
    take(Hour, syntax::takeUntil(clock, ':'));
    take(Minute, clock);
    if (!written[Hour]) refuse(text);
  }
  std::vector<std::string_view> date;
  for (bool more = true; more;) {
    more = form.find('/') != std::string_view::npos;
    date.push_back(syntax::takeUntil(form, '/'));
  }
  if (date.size() > 3) refuse(text);
  const bool fromYear = date.size() == 2 && date.front().size() == 4;
  std::size_t unit = fromYear ? std::size_t{Year} : Hour - date.size();
  for (const std::string_view digits : date) take(unit++, digits);
  if (written == Written{}) refuse(text);
  return written;
}

TimeInterval periodOf(std::string_view text, WallTime now) {
  const Written written = readUnits(text, text);
  Calendar begin = calendarOf(now);
  std::optional<std::size_t> last;
  for (std::size_t unit = Year; unit < UnitCount; ++unit) {
    if (const std::optional<int> value = written.at(unit)) {
      const bool followsGap = last && *last + 1 != unit;
      if (followsGap || *value < kLowest.at(unit) || *value > kHighest.at(unit)) refuse(text);
      begin.at(unit) = *value;
      last = unit;
    } else if (last) {
      begin.at(unit) = kLowest.at(unit);
    }
  }
  if (calendarOf(timeOf(begin))[Month] != begin[Month]) refuse(text);
  Calendar end = begin;
  ++end.at(*last);
  return {timeOf(begin), timeOf(end)};
}

TimeInterval minuteAgo(std::string_view text, WallTime now) {
  const Written written = readUnits(text.substr(2), text);
  Calendar then = calendarOf(now);
  for (std::size_t unit = Year; unit < UnitCount; ++unit) {
    then.at(unit) -= written.at(unit).value_or(0);
  }
  if (then[Year] < kLowest[Year]) refuse(text);
  return {timeOf(then), timeOf(then) + std::chrono::minutes(1)};
}

TimeInterval readTime(std::string_view text, WallTime now) {
  if (text.empty()) return {};
  // An executor's clock may be ahead of ours, so "until now" has no end.
  if (text == ".") return {.begin = now};
  return text.starts_with(".-") ? minuteAgo(text, now) : periodOf(text, now);
}

}  // namespace

TimeInterval parseTimeInterval(std::string_view text, WallTime now) {
  text = syntax::trim(text);
  if (text.empty()) throw syntax::Error("The time interval is empty; give from,to or one time");
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos) {
    const TimeInterval alone = readTime(text, now);
    return text.starts_with('.') ? TimeInterval{.begin = alone.begin} : alone;
  }
  const TimeInterval interval{readTime(syntax::trim(text.substr(0, comma)), now).begin,
                              readTime(syntax::trim(text.substr(comma + 1)), now).end};
  if (interval.begin >= interval.end) {
    throw syntax::Error(syntax::excerpt(text) + ": Start time is later than end time");
  }
  return interval;
}

std::optional<TimeInterval> intervalOf(const syntax::Arguments& arguments,
                                       std::string_view option) {
  if (!arguments.has(option)) return std::nullopt;
  return parseTimeInterval(arguments.value(option), wallNow());
}

}  // namespace ferry
