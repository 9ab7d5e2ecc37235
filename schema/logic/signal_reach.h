// Which of a job's processes get a signal. It travels in the high bits of the signal's number, so
// whatever only passes signals on need not know of it. Only jobs from `sbatch` are sent any reach
// but the first, and every runner that takes those understands it.
#pragma once

#include <cstdint>

namespace ferry {

enum class SignalReach : std::uint8_t {
  AllProcesses,
  Script,  // The shell that runs the job's script.
  Steps,   // What `srun` has started.
};

inline constexpr std::int32_t kSignalsPerReach = 256;

constexpr std::int32_t withReach(int signal, SignalReach reach) {
  return signal + (kSignalsPerReach * static_cast<std::int32_t>(reach));
}

constexpr int withoutReach(std::int32_t signal) { return signal % kSignalsPerReach; }

constexpr SignalReach reachOf(std::int32_t signal) {
  return static_cast<SignalReach>(signal / kSignalsPerReach);
}

}  // namespace ferry
