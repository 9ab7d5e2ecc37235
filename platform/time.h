// The units of time. Nothing here reads a clock; host.h does.
#pragma once

#include <chrono>

namespace ferry {

using Millis = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
// Wall time is for people to read, and nothing that matters to safety depends on it. The epoch
// means "never".
using WallTime = std::chrono::sys_time<Millis>;
// Steady time is for deadlines. It never jumps, and means nothing to another process.
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Millis>;

struct Now {
  WallTime wall;
  SteadyTime steady;
  Seconds utcOffset{};  // It gives the local time, in which time windows are written.
};

}  // namespace ferry
