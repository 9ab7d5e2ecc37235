#include "gateway/syntax/windows.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

using std::chrono::minutes;

constexpr Complaint kBadWindow{"Bad time window"};

constexpr std::string_view kForms =
    "write hour-hour, hour:minute-hour:minute or day:hour:minute-day:hour:minute";

minutes parseMoment(std::string_view moment, std::string_view word) {
  const auto colons = std::ranges::count(moment, ':');
  if (colons > 2) kBadWindow.refuse(word, kForms);
  const auto field = [&](std::string_view what, unsigned most) {
    const std::string_view digits = takeUntil(moment, ':');
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos)
      kBadWindow.refuse(word, kForms);
    const auto number = parseNumber(digits, most);
    if (!number) kBadWindow.refuse(word, fmt::format("{} go from 0 to {}", what, most));
    return static_cast<int>(*number);
  };
  const std::chrono::days day(colons == 2 ? field("days", 6) : 0);
  minutes time = std::chrono::hours(field("hours", 24));
  if (colons > 0) time += minutes(field("minutes", 59));
  if (time > kDay) kBadWindow.refuse(word, "a day ends at 24:00");
  return day + time;
}

}  // namespace

Window parseWindow(std::string_view word) {
  std::string_view end = word;
  const std::string_view begin = takeUntil(end, '-');
  const auto hasDay = [](std::string_view moment) { return std::ranges::count(moment, ':') == 2; };
  const minutes from = parseMoment(begin, word);
  const minutes until = parseMoment(end, word);
  if (hasDay(begin) != hasDay(end))
    kBadWindow.refuse(word, "give a day at both ends, or at neither");
  const minutes period = hasDay(begin) ? kWeek : kDay;
  const minutes length = (until - from + period) % period;
  return {from % period, length == minutes(0) ? period : length, period};
}

Windows parseWindows(std::string_view text) {
  std::vector<std::string> words = splitWords(text);
  checkBound("The list", words.size(), bounds::kListEntries, "windows");
  Windows parsed;
  for (const std::string& word : words) {
    if (!parsed.windows.empty() && word.front() >= 'A') {
      parsed.zone = word;
    } else {
      parsed.windows.push_back(parseWindow(word));
    }
  }
  if (parsed.windows.empty()) kBadWindow.refuse(text, kForms);
  return parsed;
}

bool isOpen(std::span<const Window> windows, minutes ofWeek) {
  return windows.empty() || std::ranges::any_of(windows, [&](const Window& window) {
           return window.sinceOpening(ofWeek) < window.length;
         });
}

minutes minuteOfWeek(WallTime time, Seconds utcOffset) {
  constexpr std::chrono::days kSundayToThursday{4};  // 1970 began on a Thursday.
  return (std::chrono::floor<minutes>(time.time_since_epoch() + utcOffset) + kSundayToThursday) %
         kWeek;
}

Millis untilNextMinute(WallTime time) {
  const Millis minute = std::chrono::minutes(1);
  return minute - time.time_since_epoch() % minute;
}

}  // namespace ferry::syntax
