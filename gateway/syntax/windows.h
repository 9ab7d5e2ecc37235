// Daily and weekly time windows, such as RUN_WINDOW, in local time.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/types.h"

namespace ferry::syntax {

inline constexpr std::chrono::minutes kDay = std::chrono::days(1);
inline constexpr std::chrono::minutes kWeek = std::chrono::weeks(1);

struct Window {
  std::chrono::minutes begin{};   // From midnight, or from the start of Sunday.
  std::chrono::minutes length{};  // At most `period`.
  std::chrono::minutes period = kDay;

  // How long ago it last opened.
  [[nodiscard]] std::chrono::minutes sinceOpening(std::chrono::minutes ofWeek) const {
    return (ofWeek - begin + kWeek) % period;
  }
};

struct Windows {
  std::vector<Window> windows;
  std::string zone;  // As written after them, if anything was.
};

// `h-h`, `h:m-h:m` or `d:h:m-d:h:m`, where day 0 is Sunday. Both throw Error.
Window parseWindow(std::string_view word);
Windows parseWindows(std::string_view text);

// Whether any window is open. An empty list counts as always open.
bool isOpen(std::span<const Window> windows, std::chrono::minutes ofWeek);

// The minutes since the start of Sunday, in local time.
std::chrono::minutes minuteOfWeek(WallTime time, Seconds utcOffset);

// The time until a window may next open or close.
Millis untilNextMinute(WallTime time);

}  // namespace ferry::syntax
