#include "gateway/syntax/times.h"

#include <algorithm>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

namespace chrono = std::chrono;

constexpr Complaint kBadTime{"Bad time specification"};

}  // namespace

TimePattern parseBeginTime(std::string_view text) {
  constexpr std::string_view kForm = "-b takes [[[year:]month:]day:]hour:minute";
  constexpr chrono::year kLeapYear{2000};
  const auto colons = std::ranges::count(text, ':');
  if (colons < 1 || colons > 4) kBadTime.refuse(text, kForm);
  std::string_view rest = trim(text);
  const auto field = [&](unsigned least, unsigned most) {
    const auto number = parseNumber(takeUntil(rest, ':'), most);
    if (!number || *number < least) kBadTime.refuse(text, kForm);
    return static_cast<unsigned>(*number);
  };
  TimePattern pattern;
  if (colons >= 4) pattern.year = chrono::year(static_cast<int>(field(1970, 9999)));
  if (colons >= 3) pattern.month = chrono::month(field(1, 12));
  if (colons >= 2) pattern.day = chrono::day(field(1, 31));
  pattern.timeOfDay = chrono::hours(field(0, 23));
  pattern.timeOfDay += chrono::minutes(field(0, 59));
  if (pattern.month && !(pattern.year.value_or(kLeapYear) / *pattern.month / *pattern.day).ok()) {
    kBadTime.refuse(text, "that month has no such day");
  }
  return pattern;
}

chrono::local_seconds nextTime(const TimePattern& pattern, chrono::local_seconds now) {
  if (pattern.year) {
    return chrono::local_days(*pattern.year / *pattern.month / *pattern.day) + pattern.timeOfDay;
  }
  for (auto day = chrono::floor<chrono::days>(now);; ++day) {
    const chrono::year_month_day date(day);
    const bool fits = pattern.month.value_or(date.month()) == date.month() &&
                      pattern.day.value_or(date.day()) == date.day();
    if (fits && day + pattern.timeOfDay >= now) return day + pattern.timeOfDay;
  }
}

}  // namespace ferry::syntax
