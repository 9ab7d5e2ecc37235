// What a job uses while it runs, and how that compares with what it asked for once it has ended.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "schema/job_view.h"

namespace ferry {

// These give the final figure of an ended job, or else the latest of a running one.
std::optional<Millis> cpuTimeOf(const JobView& job);
std::uint64_t peakMemoryOf(const JobView& job);     // 0: not known.
std::uint64_t averageMemoryOf(const JobView& job);  // 0: not known.

// How long the job's latest run has lasted by `now` or by its end, without the time that it was
// suspended.
Millis latestRunTime(const JobView& job, WallTime now);

// The memory that the job's `rusage` reserves on all its hosts. 0: none.
std::uint64_t reservedMemoryOf(const JobView& job);

// The last run of an ended job, beside what the job asked for. An amount that was not asked for is
// 0.
struct Efficiency {
  Millis cpuTime{};
  Millis slotTime{};  // The CPU time that its slots could have given.
  std::uint64_t peakBytes = 0;
  std::uint64_t askedBytes = 0;  // What it reserved, or else its memory limit.
  Millis runTime{};
  Seconds runLimit{};
};

// Nothing unless the job has run and ended, and the caller may see its details.
std::optional<Efficiency> efficiencyOf(const JobView& job);
// One sentence for each amount that can be compared.
std::vector<std::string> efficiencyLines(const JobView& job);

// The table of `ferry top`, which is safe to print. It is empty if no job has live use.
std::string useTable(std::span<const JobView> jobs, WallTime now);

}  // namespace ferry
