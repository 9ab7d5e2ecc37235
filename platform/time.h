// The units of time. Nothing here reads a clock; host.h does.
#pragma once

#include <chrono>

namespace ferry {

using Millis = std::chrono::milliseconds;
using Seconds = std::chrono::seconds;
// For people to read. Nothing that matters to safety depends on it. The epoch means "never".
using WallTime = std::chrono::sys_time<Millis>;
// For deadlines. It never jumps, and means nothing to another process.
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Millis>;

struct Now {
  WallTime wall;
  SteadyTime steady;
  Seconds utcOffset{};  // Of the local time that windows are written in.
};

}  // namespace ferry
