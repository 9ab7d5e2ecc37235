// Dates as `bsub -b` takes them.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace ferry::syntax {

struct TimePattern {
  std::optional<std::chrono::year> year;
  std::optional<std::chrono::month> month;
  std::optional<std::chrono::day> day;
  std::chrono::minutes timeOfDay{};
};

// `[[[year:]month:]day:]hour:minute`. Throws Error, also for a date that no calendar has.
TimePattern parseBeginTime(std::string_view text);

// The first time from `now` on that fits a parsed pattern. One with a year may lie in the past.
std::chrono::local_seconds nextTime(const TimePattern& pattern, std::chrono::local_seconds now);

}  // namespace ferry::syntax
