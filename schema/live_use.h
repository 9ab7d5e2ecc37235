// What a running job uses. None of it is stored, and each figure replaces the one before.
#pragma once

#include "schema/job.h"

namespace ferry {

// The sums over all hosts of one attempt.
struct LiveUse {
  WallTime measured;
  Millis cpuTime{};
  std::uint64_t memoryBytes = 0;
  std::uint64_t peakBytes = 0;
  std::uint32_t processes = 0;
  std::uint64_t averageBytes = 0;  // Over the time of the run.
};

struct AttemptUse {
  AttemptKey key;
  LiveUse use;
};

// The most memory that was seen from `time` until the next sample.
struct MemorySample {
  WallTime time;
  std::uint64_t bytes = 0;
};

// The latest figures, as users see them.
struct ShownUse {
  LiveUse latest;
  bool stale = false;  // They are older than kUseFreshFor, or the link to the job is down.
  std::vector<MemorySample> history;  // Oldest first, if it was asked for.
};

inline constexpr Seconds kUseFreshFor{15};

}  // namespace ferry
