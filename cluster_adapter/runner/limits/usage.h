// What the processes of a job use of one host.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "schema/helper.h"

namespace ferry {

struct Consumption {
  Millis cpuTime{};
  std::uint64_t memoryBytes = 0;  // The use at this moment.
  std::uint64_t processPeakBytes =
      0;  // The most that any one process had, of those that have ended.
  std::uint32_t processes = 0;

  bool operator==(const Consumption&) const = default;
};

// Measures the descendants of this process, which must be a subreaper. Finding shared pages is
// slow, so they are counted once only if the plain sum of resident memory exceeds `roughUpTo`.
Consumption measureDescendants(std::uint64_t roughUpTo);

// The same for the descendants of another process, and for the children that it has waited for.
Consumption measureBelow(pid_t root);

// The CPU time of this process, without its children.
Millis ownCpuTime();

// Whether a job is ever killed for its memory.
bool killsForMemory(const JobManifest& manifest);

// How long to wait for the next measurement. It starts short, grows to what the job's limits allow,
// and keeps measuring to a small part of the time.
Millis nextSampleGap(const JobManifest& manifest, Millis lastGap, Millis lastCost);

}  // namespace ferry
