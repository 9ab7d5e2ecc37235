#include "gateway/reports/slurm/slurm_text.h"

#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <cstddef>
#include <ctime>
#include <vector>

#include "gateway/reports/display.h"
#include "platform/host.h"
#include "schema/logic/indexes.h"

namespace ferry {
namespace {

constexpr std::string_view kSlurmUnits = " KMGTP";

const char* relativeTimeFormat(WallTime time, WallTime now) {
  namespace chrono = std::chrono;
  const auto dayOf = [](WallTime moment) {
    return chrono::floor<chrono::days>(moment + Seconds(localCalendar(moment).tm_gmtoff));
  };
  const chrono::days ahead = dayOf(time) - dayOf(now);
  if (ahead == chrono::days(-1)) return "Ystday %H:%M";
  if (ahead == chrono::days(0)) return "%H:%M:%S";
  if (ahead == chrono::days(1)) return "Tomorr %H:%M";
  if (chrono::abs(ahead) > chrono::years(1)) return "%-d %b %Y";
  return ahead.count() < 0 || ahead >= chrono::weeks(1) ? "%-d %b %H:%M" : "%a %H:%M";
}

// `unit` is a position in kSlurmUnits.
std::string slurmSizeText(double size, std::size_t unit, SlurmSizeStyle style) {
  constexpr double kStep = 1024;
  if (size == 0) return "0";
  if (style.unit != 0) {
    const std::size_t wanted = kSlurmUnits.find(style.unit);
    size *= std::pow(kStep, static_cast<double>(unit) - static_cast<double>(wanted));
    unit = wanted;
  }
  // Slurm takes a half for exact too.
  while (style.unit == 0 && style.converts && unit + 1 < kSlurmUnits.size() && size >= kStep &&
         std::fmod(size, kStep / 2) == 0) {
    size /= kStep;
    ++unit;
  }
  return fmt::format("{:.{}f}{}", size, size == std::floor(size) ? 0 : 2,
                     kSlurmUnits.substr(unit, unit == 0 ? 0 : 1));
}

// The distance between every two neighbours, or 0 if they differ.
std::uint32_t commonTaskDistance(std::span<const IndexRange> tasks) {
  const std::uint32_t distance = indexAt(tasks, 1) - indexAt(tasks, 0);
  const IndexRange* previous = nullptr;
  for (const IndexRange& range : tasks) {
    if (range.last != range.first && range.step != distance) return 0;
    if (previous != nullptr && range.first - previous->last != distance) return 0;
    previous = &range;
  }
  return distance;
}

}  // namespace

std::string slurmVersionLine() { return fmt::format("slurm-ferry {}\n", kFollowedSlurmRelease); }

std::string shortSlurmDuration(Seconds time) {
  if (time >= std::chrono::days(1)) return fullSlurmDuration(time);
  const std::chrono::hh_mm_ss clock(time);
  if (clock.hours().count() == 0)
    return fmt::format("{}:{:02}", clock.minutes().count(), clock.seconds().count());
  return fmt::format("{}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

std::string fullSlurmDuration(Seconds time) {
  const auto days = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::hh_mm_ss clock(time - days);
  return fmt::format("{}{:02}:{:02}:{:02}",
                     days.count() > 0 ? fmt::format("{}-", days.count()) : "",
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

std::string slurmCpuTime(Millis time) {
  if (time == Millis(0) || time >= std::chrono::hours(1))
    return fullSlurmDuration(std::chrono::floor<Seconds>(time));
  const std::chrono::hh_mm_ss clock(time);
  return fmt::format("{:02}:{:02}.{:03}", clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::string slurmTimeText(WallTime time, const std::string& format, WallTime now) {
  if (format == "relative") return strftimeLocal(relativeTimeFormat(time, now), time);
  const bool isOwn = format.find('%') != std::string::npos;
  return strftimeLocal(isOwn ? format.c_str() : "%Y-%m-%dT%H:%M:%S", time);
}

std::string slurmMebibytes(std::uint64_t mebibytes, SlurmSizeStyle style) {
  return slurmSizeText(static_cast<double>(mebibytes), kSlurmUnits.find('M'), style);
}

std::string slurmBytes(std::uint64_t bytes, SlurmSizeStyle style) {
  return slurmSizeText(static_cast<double>(bytes), 0, style);
}

std::string slurmTaskList(std::span<const IndexRange> tasks) {
  constexpr std::uint64_t kMostWrittenOut = 10;
  if (countIndexes(tasks) > kMostWrittenOut) {
    if (const std::uint32_t distance = commonTaskDistance(tasks); distance > 1)
      return fmt::format("{}-{}:{}", tasks.front().first, tasks.back().last, distance);
  }
  std::vector<IndexRange> runs;
  for (const IndexRange& range : tasks) {
    for (std::uint64_t task = range.first; task <= range.last; task += range.step)
      appendIndex(runs, static_cast<std::uint32_t>(task));
  }
  return toString(runs);
}

}  // namespace ferry
