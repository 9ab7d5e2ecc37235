// One seed's run: a random federation, workload and faults, and then calm until every job has
// ended.
#pragma once

#include <optional>

#include "tests/simulation/timeline.h"

namespace ferry::sim {

inline constexpr std::size_t kLeastJobs = 50;
inline constexpr std::size_t kLeastFaults = 5;

struct RunOutcome {
  std::optional<Violation> violation;
  std::size_t gateways = 0;
  std::size_t jobs = 0;
  Counts faults;
  Counts transitions;
  std::vector<std::string> trace;
};

// See CoreSettings::judgesEveryJob.
RunOutcome runSeed(std::uint64_t seed, bool tracing, bool judgesEveryJob = false);

}  // namespace ferry::sim
