// What a process learns from the machine that it runs on.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/time.h"

namespace ferry {

WallTime wallNow();
SteadyTime steadyNow();
// Reads both clocks, and the offset of local time.
Now clockNow();
// Formats the time in this machine's zone, as strftime() does. The text may have up to 63 bytes.
std::string strftimeLocal(const char* format, WallTime time);

// Returns the host's name up to the first dot, as LSF shows it.
std::string shortHostName();

// Returns the processor architecture as LSF spells it, such as `X86_64`.
std::string hostType();

// Returns this process's environment, as `NAME=value`.
std::vector<std::string> ownEnvironment();

// Returns the folder that holds the running program.
std::string programDir();

// Both are random and long enough that two calls never give the same value in practice.
std::array<std::uint8_t, 16> randomToken();
std::uint64_t randomNumber();

}  // namespace ferry
