// The facts about a job that several reports show. The texts may contain a user's raw bytes, so
// pass them through printable() before showing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/job_view.h"

namespace ferry {

bool isWaiting(const JobView& job);  // PEND or PSUSP.

// Whether a waiting job lacks only resources, and is not held or waiting for a time, a dependency
// or its queue. The job must have its verdicts.
bool isEligible(const JobView& job);

// The value of one of bsub's unused options, such as `Jd`. It is empty if the option was not given,
// or the caller may not see the job's details.
std::string hintOf(const JobView& job, std::string_view option);

// Returns null unless the job has started.
const RunStart* startOf(const JobView& job);

// Returns the id for bjobs' JOBID column, which has no index: LSF shows that in the job's name.
std::string shownId(const JobView& job);

// Returns the id as it must be typed in a shell, which needs quotes around an index.
std::string shellId(const JobView& job);

// `name`, `name[3]`, or `name[1-9]%2` for a whole array. The name is `-` if the caller may not see
// it.
std::string jobName(const JobView& job);

// Returns a text such as `7 PEND, 2 RUN, 1 DONE`.
std::string elementCounts(const ArrayStatus& array);

// Empty unless the job is USUSP or SSUSP.
std::string suspendedReason(const JobView& job);

// `host`, or `host@origin:id` for a job that this cluster received.
std::string fromHost(const JobView& job);

// `host`, or `host@cluster` for a job that was forwarded.
std::string shownHost(const JobView& job, const std::string& host);

// Returns the job's first host in the form of shownHost(), or an empty text before the start.
std::string firstHost(const JobView& job);

// The cluster that the job was forwarded to, or empty.
std::string forwardCluster(const JobView& job);

// Returns the job's verdicts without those on clusters that it was never meant for. If there are no
// other verdicts, all are returned.
std::vector<Verdict> reasonsToWait(const JobView& job);

// Returns the reasons why a job waits, each once and without its details. A waiting job always has
// at least one. A reason that is about another cluster names it.
std::vector<std::string> pendingReasons(const JobView& job);

// One score, as `bjobs -prio` shows it.
std::string scoreText(std::string_view name, std::optional<std::int64_t> thousandths);
// Returns a text such as `APS 109.00, PROC 4.00`, which is empty if the job has no scores.
std::string scoresText(const JobView& job);

// `Done successfully`, `Exited with exit code 3` or `Exited`.
std::string outcomeText(const RunResult& result);
// Returns a text such as `; TERM_OWNER: job killed by owner`, or nothing if the job ended by
// itself.
std::string endReasonSuffix(const RunResult& result);

// How far its inputs have got on their way to its cluster. Zeros unless they are being copied.
Copied inputsCopied(const JobView& job);
// The verdict's detail. For a copy it says how many bytes are done, and how many are to do.
std::string detailOf(const Verdict& verdict);

// Returns what a user should know beyond LSF's own lines, such as a stale state, a private folder,
// or output that was not delivered.
std::vector<std::string> jobNotes(const JobView& job);

struct StateTimes {
  Seconds pending{};
  Seconds held{};
  Seconds running{};
  Seconds suspended{};
  Seconds total{};
};

// Adds up the time in each state, from submission to the job's end, or to `now` if it has not
// ended.
StateTimes stateTimes(const JobView& job, WallTime now);

}  // namespace ferry
