// What several reports say about a job. Nothing here is printable yet.
#pragma once

#include <string>
#include <vector>

#include "schema/job_view.h"

namespace ferry {

bool isWaiting(const JobView& job);  // PEND or PSUSP.

// Null unless the job has started.
const RunStart* startOf(const JobView& job);

// As bjobs' JOBID column has it: an element's index is in its name.
std::string shownId(const JobView& job);

// `name`, `name[3]`, or `name[1-9]%2` for a whole array. The name is `-` if the caller may not see
// it.
std::string jobName(const JobView& job);

// How many of an array's elements are in that state. Those in UNKWN count as running.
std::uint32_t elementsIn(const ArrayStatus& array, JobState state);

// `7 PEND, 2 RUN, 1 DONE`.
std::string elementCounts(const ArrayStatus& array);

// Empty unless the job is USUSP or SSUSP.
std::string suspendedReason(const JobView& job);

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

// One score, as `bjobs -prio` shows it.
std::string scoreText(std::string_view name, std::optional<std::int64_t> thousandths);
// `APS 109.00, PROC 4.00`; empty if the job has no scores.
std::string scoresText(const JobView& job);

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
