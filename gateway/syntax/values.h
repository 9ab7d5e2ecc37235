// The values of single options. Each parser throws Error for text that is not in its language.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/client.h"

namespace ferry::syntax {

// `-W [hours:]minutes[/host]`. Minutes may have a fraction. The host is not used.
Seconds parseRunLimit(std::string_view text);

// `-c`, which is written in the same way.
Seconds parseCpuLimit(std::string_view text);

// `-wt`, which is too.
Seconds parseWarningTime(std::string_view text);

struct TaskRange {
  std::uint32_t min = 0;
  std::uint32_t max = 0;
};

// `-n min[,max]`.
TaskRange parseTasks(std::string_view text);

// `-clusters "all ~a"` or `"a+2 b others+1"`.
std::vector<ClusterChoice> parseClusters(std::string_view text);

// `-sp`. It never throws, since the option may be unused. What is not a number gives 0.
std::optional<std::uint32_t> parsePriority(std::string_view text);

// `-U id[@cluster]`.
ReservationName parseReservationName(std::string_view text);

// `bmod -aps admin=5` or `system=5`.
ApsOverride parseApsOverride(std::string_view text);
inline constexpr std::int64_t kMaxAps = 1'000'000'000'000;

// `12`, `12[3]`, `12@east` or `12[3]@east`. `12[*]` is `12`.
JobRef parseJobRef(std::string_view text);

// Where a command runs, which decides what a job's id means.
struct JobScope {
  std::string cluster;
  JobRef enclosingJob;  // Id 0 outside jobs.

  // Parses a reference, and puts it in the form that this cluster's gateway knows.
  [[nodiscard]] JobRef resolve(std::string_view text) const;
  // Also reads `12[1-10:2,20]`, as its elements in ascending order; at most kArrayElements in all.
  [[nodiscard]] std::vector<JobRef> resolveAll(std::span<const std::string> words) const;
};

// `9`, `KILL` or `SIGKILL`, in either case.
int parseSignal(std::string_view text);

// `KILL`, or the number of a signal that has no name.
std::string signalName(int signal);

}  // namespace ferry::syntax
