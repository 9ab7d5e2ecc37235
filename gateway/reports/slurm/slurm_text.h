// Times, sizes and lists of tasks, as Slurm writes them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "schema/job.h"

namespace ferry {

// The release of Slurm whose commands Ferry's follow.
inline constexpr std::string_view kFollowedSlurmRelease = "24.11.0";

// Two words, since tools take the second or the last for the release.
std::string slurmVersionLine();

std::string shortSlurmDuration(Seconds time);  // `0:07`, `1:30:00` or `2-03:00:00`.
std::string fullSlurmDuration(Seconds time);   // `00:00:07` or `2-03:00:00`.
std::string slurmCpuTime(Millis time);         // `00:07.250`, and from an hour up as the last.

// `format` is the value of SLURM_TIME_FORMAT.
std::string slurmTimeText(WallTime time, const std::string& format, WallTime now);

struct SlurmSizeStyle {
  char unit = 0;         // One of `KMGTP`. 0: the largest in which the size is exact.
  bool converts = true;  // If not, and `unit` is 0, a size stays in the unit that it is kept in.
};

// `1500M` or `1.50G`. The first is for what was asked for, and the second for what was measured.
std::string slurmMebibytes(std::uint64_t mebibytes, SlurmSizeStyle style);
std::string slurmBytes(std::uint64_t bytes, SlurmSizeStyle style);

// `0,3,5-9`, or `0-99:3` for many tasks at one distance. The ranges must be ascending.
std::string slurmTaskList(std::span<const IndexRange> tasks);

}  // namespace ferry
