// The commands of one kind of scheduler. QueueingAdapter decides when they are run, and what
// follows from their answers.
#pragma once

#include <map>

#include "cluster_adapter/adapter.h"

namespace ferry {

// One row of the scheduler's list of jobs.
struct ListedJob {
  std::string tag;   // What it was submitted as, even if it has been given another name.
  std::string user;  // As the scheduler has it: a name, or a uid in decimal.
  std::string backendId;
  // Absent: it has ended in a way that the scheduler did not choose, or was lost with its host.
  BackendState state = BackendState::Unknown;
  std::string reason;            // Why it waits, or how it ended. Empty if there is nothing to say.
  bool suspended = false;        // By the scheduler, runner and all.
  std::optional<Account> owner;  // Only if it is known to have been submitted for this spool.
  WallTime start;                // As in BackendStatus.
  bool workerFailed = false;
  bool cancelled = false;
};

// A job that the scheduler has given an id.
struct KnownJob {
  std::string tag;
  Account account;
};
using KnownJobs = std::map<std::string, KnownJob, std::less<>>;  // By id.

// A submission's answer if the scheduler takes no such job for now, in the scheduler's `words`.
inline BackendStatus turnedAway(std::string_view words) {
  return {.state = BackendState::Pending,
          .reason = std::string("not accepted for now: ").append(words)};
}

struct Poll {
  std::string problem;          // Not empty: the jobs are not known, and the rest is empty.
  std::vector<ListedJob> jobs;  // Every job of Ferry's that it remembers, and perhaps others.
  BackendCapacity capacity;     // With a problem of its own if only the hosts are not known.
};

// Each call is answered exactly once, later and on the same thread.
class BatchSystem {
 public:
  using Done = std::function<void(BackendStatus)>;

  BatchSystem() = default;
  BatchSystem(const BatchSystem&) = delete;
  BatchSystem& operator=(const BatchSystem&) = delete;
  virtual ~BatchSystem() = default;

  // Comes before any other call.
  virtual void configure(const DriverSettings& settings) = 0;

  // Answers Pending with an id; or turnedAway(); or Absent with a reason, if it was refused and
  // surely made no job; or Unknown with a problem.
  virtual void submit(const BackendJob& job, Done done) = 0;
  // One call at a time. A list that may be incomplete is a problem, never a shorter list.
  virtual void poll(KnownJobs known, std::function<void(Poll)> done) = 0;
  // The job has the id that the latest poll or submission gave. Only the answer's problem counts.
  virtual void cancel(const BackendJob& job, Done done) = 0;
  // The same, for a running job's time limit.
  virtual void extend(const BackendJob& job, Done done) = 0;
  virtual void book(const Booking& booking, Adapter::Booked done) = 0;
  // Hastens what the runner does anyway within a second or two: reading its request.
  virtual void wake(const BackendJob& job) = 0;

  // Cancels a job that has an owner, unless its attempt still has a folder.
  virtual void sweep(const ListedJob& /*job*/) {}
  // How long to submit nothing once it is found to have forgotten jobs in a restart.
  [[nodiscard]] virtual Millis restAfterLoss() const { return {}; }
};

}  // namespace ferry
