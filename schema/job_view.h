// A job as users see it.
#pragma once

#include "schema/attempt.h"
#include "schema/live_use.h"

namespace ferry {

enum class EventKind : std::uint8_t {
  Unset,
  Forwarded,  // Text: the cluster.
  Returned,   // Text: the cluster.
  Started,
  KillRequested,    // Text: the user who asked.
  StopRequested,    // Text: the user who asked.
  ResumeRequested,  // Text: the user who asked.
  SignalRequested,  // Text: the user who asked.
  Suspended,
  Resumed,
  RequeueRequested,   // Text: the user who asked.
  Requeued,           // Text: why, unless a user asked.
  HeldAfterFailures,  // Text: the last cluster that could not launch it, and why.
  Modified,           // Text: the user who asked.
  Switched,           // Text: the new queue.
  Moved,              // Text: the user who asked.
};

// A step between a job's submission and its end.
struct JobEvent {
  WallTime time;
  EventKind kind = EventKind::Unset;
  std::string text;
  std::int32_t signal = 0;
  Token request{};  // The token of the request that caused it, so that a repeat does nothing.

  bool operator==(const JobEvent&) const = default;
};

enum class JobState : std::uint8_t {
  Unset,
  Pending,
  Held,  // PSUSP.
  Running,
  Suspended,  // USUSP.
  Unknown,    // UNKWN.
  Done,
  Exited,
  SystemSuspended,  // SSUSP.
};

// Where a job's output went, if not to the files that it asked for.
struct KeptOutput {
  std::string folder;            // Holds `stdout` and `stderr`. Empty: nothing is kept.
  std::string problem;           // Why the -o or -e file was not written, if one was asked for.
  std::string copyProblem;       // Why a file of `bsub -f` was not copied back.
  std::string leftoversFolder;   // Where the files of its private folder were copied to.
  std::string leftoversProblem;  // Why they were not copied, if they should have been.
  WallTime until;                // The earliest time at which `folder` is removed. Zero: not known.
  std::string changesProblem;    // Which of its changes to the workspace were not applied, and why.
};

// An array as a whole, with how many of its elements are in each state.
struct ArrayStatus {
  std::vector<IndexRange> indexes;
  std::uint32_t limit = 0;
  std::uint32_t pending = 0;
  std::uint32_t held = 0;
  std::uint32_t running = 0;
  std::uint32_t suspended = 0;
  std::uint32_t systemSuspended = 0;
  std::uint32_t done = 0;
  std::uint32_t exited = 0;

  [[nodiscard]] std::uint32_t size() const {
    return pending + held + running + suspended + systemSuspended + done + exited;
  }
};

// One figure behind a waiting job's rank, under its name in `bjobs -prio`.
struct Score {
  std::string name;
  std::int64_t thousandths = 0;
};

// What one run of a job used. Once a job has had many runs, a further one is added to an earlier
// entry for the same cluster.
struct RunUse {
  std::string cluster;
  std::string host;  // The first of its hosts.
  Millis runTime{};
  Millis slotTime{};  // The run time of all its tasks together.
  Millis cpuTime{};
  std::uint64_t maxMemoryBytes = 0;

  bool operator==(const RunUse&) const = default;
};

// What has become of a job at its origin. It differs from the result of a run at a peer if the job
// was requeued, or if its results did not get home. Dependencies at that peer follow it.
struct Conclusion {
  JobState state = JobState::Unset;  // Unset: the origin has not said. Pending: it has not ended.
  bool hasExitCode = false;          // This and the next two are as in RunResult.
  std::int32_t exitCode = 0;
  std::int32_t postExecCode = 0;

  bool operator==(const Conclusion&) const = default;
};

// A job as commands see it, and as the history keeps it.
struct JobView {
  JobRef ref;
  JobSpec spec;  // At an executor, the job class holds the local account and the receiving queue.
  std::optional<JobDetails> details;  // If asked for, and the caller may see them.
  JobState state = JobState::Unset;
  std::optional<Placement> placement;  // Absent while no cluster has the job.
  bool forwarded = false;              // The placement is at another cluster than the origin.
  std::vector<JobEvent> events;
  std::optional<RunResult> result;  // Present once Done or Exited.
  std::vector<Verdict> verdicts;    // While Pending or Held, if asked for.
  WallTime staleSince;              // When the executor was last heard, if its link is down.
  KeptOutput kept;
  bool submittedHeld = false;
  AttemptKey lastAttempt;  // Its `attempt` is 0 if the job has had none.
  // The store had lost the job, and it was recovered from a peer or from the spool, without its
  // script.
  bool adopted = false;
  // Present if this view stands for a whole array; an element has `ref.index` instead. The array is
  // Done once every element is Done. If all elements have ended and any has Exited, the array is
  // Exited, with the highest of their exit codes.
  std::optional<ArrayStatus> array;
  std::vector<Score> scores;  // With the verdicts, if its queue has APS_PRIORITY or FAIRSHARE.
  std::vector<RunUse> earlierRuns;  // Those before `placement`, oldest first.
  Copied results;                   // While they are on their way to the origin.
  std::optional<ShownUse> use;      // While it runs, once it has been measured.
  Conclusion conclusion;            // Only for a received job in the history.
};

}  // namespace ferry
