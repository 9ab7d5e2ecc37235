// What several reports say about a job. Nothing here is printable yet.
#pragma once

#include <string>
#include <vector>

#include "schema/job.h"

namespace ferry {

inline constexpr const char* kSuspendedReason = "The job was suspended by user";

bool isWaiting(const JobView& job);  // PEND or PSUSP.

// Null unless the job has started.
const RunStart* startOf(const JobView& job);

// `-` if the caller may not see it.
std::string jobName(const JobView& job);

// `host`, or `host@origin:id` for a job that this cluster received.
std::string fromHost(const JobView& job);

// `host`, or `host@cluster` for a job that was forwarded.
std::string shownHost(const JobView& job, const std::string& host);

// In that form. Empty before the start.
std::string firstHost(const JobView& job);

// The cluster that the job was forwarded to, or empty.
std::string forwardCluster(const JobView& job);

// Its verdicts, less those on clusters that it was never meant for, unless there are no others.
std::vector<Verdict> reasonsToWait(const JobView& job);

// Why a waiting job waits, each reason once and without figures. Never empty for such a job. A
// reason that is about another cluster names it.
std::vector<std::string> pendingReasons(const JobView& job);

// `Done successfully`, `Exited with exit code 3` or `Exited`.
std::string outcomeText(const RunResult& result);

// What a user should know beyond LSF's own lines: a stale state, folders, output and files.
std::vector<std::string> jobNotes(const JobView& job);

struct StateTimes {
  Seconds pending{};
  Seconds held{};
  Seconds running{};
  Seconds suspended{};
  Seconds total{};
};

// From submission to the job's end, or to `now`.
StateTimes stateTimes(const JobView& job, WallTime now);

}  // namespace ferry
