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
// Both, with the offset of local time.
Now clockNow();
// Formats the time in this machine's zone, as strftime() does. The text may have up to 63 bytes.
std::string strftimeLocal(const char* format, WallTime time);

// Up to the first dot, as LSF shows it.
std::string shortHostName();

// The kind of processor, as LSF spells it: `X86_64`.
std::string hostType();

// As `NAME=value`.
std::vector<std::string> ownEnvironment();

// The folder that holds this program.
std::string programDir();

// Enough random bytes that no two calls give the same.
std::array<std::uint8_t, 16> randomToken();
std::uint64_t randomNumber();

}  // namespace ferry
