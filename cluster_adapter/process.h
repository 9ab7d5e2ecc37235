// Processes on this machine: starting them, and telling one from a later one with the same pid.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/spawn.h"

namespace ferry {

struct ProcessFacts {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  bool zombie = false;
  std::uint64_t startTicks = 0;
  std::uint64_t cpuTicks = 0;       // With those of the children that it has waited for.
  std::uint64_t childCpuTicks = 0;  // Only those children's part of `cpuTicks`.
  std::uint64_t residentBytes = 0;
  std::uint64_t caughtSignals = 0;  // Bit 0 is signal 1.
  bool stopped = false;
};

// Reads the start of /proc/PID/`name`. It is empty if the process is gone or hidden from this user.
std::string readProcFile(pid_t pid, std::string_view name);

// Nothing if there is no such process.
std::optional<ProcessFacts> processFacts(pid_t pid);

// `PID.START.BOOT`, which no other process on any machine has or will have.
std::string processName(pid_t pid);

// The pid of the process with this name, if it is alive on this machine. The name may be any text.
std::optional<pid_t> livingProcess(std::string_view name);

// The first descriptor that startRunnerProgram() hands over.
inline constexpr int kFirstHandedFd = 3;

// Starts `program` in a session of its own, in the root folder, with default signals, /dev/null
// for its standard streams, no other descriptors than `handed`, and only TZ in its environment.
// Throws std::system_error.
pid_t startRunnerProgram(const std::string& program, const std::string& argument,
                         const std::vector<int>& handed = {});

}  // namespace ferry
