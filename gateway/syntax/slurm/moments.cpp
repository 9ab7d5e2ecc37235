#include "gateway/syntax/slurm/moments.h"

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

// `-2days`, `+90` or nothing.
std::optional<Seconds> parseMomentOffset(std::string_view text) {
  constexpr std::uint64_t kLargestCount = 1'000'000'000;
  constexpr std::array<std::pair<std::string_view, Seconds>, 5> kUnits{
      {{"seconds", Seconds(1)},
       {"minutes", std::chrono::minutes(1)},
       {"hours", std::chrono::hours(1)},
       {"days", std::chrono::days(1)},
       {"weeks", std::chrono::weeks(1)}}};
  if (text.empty()) return Seconds(0);
  if (text.front() != '-' && text.front() != '+') return std::nullopt;
  const std::string_view digits = text.substr(1, text.find_first_not_of("0123456789", 1) - 1);
  const auto count = parseNumber(digits, kLargestCount);
  const std::string_view unit = trim(text.substr(1 + digits.size()));
  for (const auto& [name, length] : kUnits) {
    if (count && name.starts_with(unit))
      return length * static_cast<std::int64_t>(*count) * (text.front() == '-' ? -1 : 1);
  }
  return std::nullopt;
}

std::optional<std::tm> parseDayAndClock(const std::string& text, const std::tm& midnight) {
  for (const char* day :
       {"", "%Y-%m-%d", "%m/%d/%y", "%m/%d/%Y", "%m/%d", "%m.%d.%y", "%m.%d", "%m%d%y", "%m%d"}) {
    std::tm dated = midnight;
    const char* rest = ::strptime(text.c_str(), day, &dated);
    if (rest == nullptr) continue;
    if (*day != 0 && *rest == 0) return dated;
    if (*day != 0 && std::string_view("t- ").find(*rest++) == kNowhere) continue;
    for (const char* clock : {"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"}) {
      std::tm timed = dated;
      const char* end = ::strptime(rest, clock, &timed);
      if (end != nullptr && *end == 0) return timed;
    }
  }
  return std::nullopt;
}

}  // namespace

SlurmMoment parseSlurmMoment(std::string_view text, const std::tm& now) {
  constexpr std::array<std::pair<std::string_view, int>, 7> kNamedHours{{{"today", 0},
                                                                         {"midnight", 0},
                                                                         {"elevenses", 11},
                                                                         {"noon", 12},
                                                                         {"fika", 15},
                                                                         {"teatime", 16},
                                                                         {"tomorrow", 24}}};
  const std::string word = lowerCase(trim(text));
  if (word.starts_with("now")) {
    if (const auto offset = parseMomentOffset(std::string_view(word).substr(3)))
      return {now, *offset};
  }
  std::tm day = now;
  day.tm_hour = day.tm_min = day.tm_sec = 0;
  day.tm_isdst = -1;
  if (const std::optional<std::tm> calendar = parseDayAndClock(word, day)) return {*calendar};
  for (const auto& [name, hour] : kNamedHours) {
    day.tm_hour = hour;
    if (word == name) return {day};
  }
  throw Error("Invalid time specification: " + excerpt(text));
}

}  // namespace ferry::syntax
