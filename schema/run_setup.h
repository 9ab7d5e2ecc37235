// What a runner arranges for a job's processes, where that has no effect on the job's placement.
#pragma once

#include <optional>
#include <vector>

#include "schema/types.h"

namespace ferry {

// A signal that tells a job that its run limit is near. It is sent only if both parts are set.
struct WarningSignal {
  std::int32_t signal = 0;
  std::optional<Seconds> lead;    // How long before the limit it is sent.
  bool firstProcessOnly = false;  // Otherwise every process of the job gets it.

  [[nodiscard]] bool isSet() const { return signal != 0 && lead.has_value(); }
  bool operator==(const WarningSignal&) const = default;
};

enum class ProcessResource : std::uint8_t {
  // The operating system limits these in each process. Sizes are in bytes, and times in seconds.
  CoreSize,
  DataSize,
  FileSize,
  StackSize,
  AddressSpace,
  OpenFiles,
  CpuTime,
  UserProcesses,
  // The runner measures these over all of the job's processes, and kills a job that exceeds one.
  MemoryAndSwap,
  Processes,
  Threads,
};

// The largest amount stands for no limit.
struct ProcessLimit {
  ProcessResource resource = ProcessResource::CoreSize;
  std::uint64_t amount = 0;

  bool operator==(const ProcessLimit&) const = default;
};

// The job's own values, merged with those of its application and its queue.
struct RunSetup {
  WarningSignal warning;
  std::vector<ProcessLimit> limits;  // At most one for each resource.
  bool limitsEachHost = false;       // The memory limit applies to each host, and not to their sum.
  bool bindsToCpus = false;

  bool operator==(const RunSetup&) const = default;
};

}  // namespace ferry
