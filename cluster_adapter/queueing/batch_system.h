// What a new scheduler must implement on the gateway's side: submit, poll and cancel.
// QueueingAdapter decides when they are called, and what follows from their answers.
#pragma once

#include <map>

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/command_pool.h"

namespace ferry {

// One row of the scheduler's list of jobs.
struct ListedJob {
  std::string tag;   // The attemptName() that it was submitted under, even if renamed since.
  std::string user;  // As the scheduler has it: a name, or a uid in decimal.
  std::string backendId;
  // Absent: it has ended in a way that the scheduler did not choose, or was lost with its host.
  BackendState state = BackendState::Unknown;
  std::string reason;            // Why it waits, or how it ended. Empty if there is nothing to say.
  bool suspended = false;        // The scheduler has stopped it, the runner included.
  std::optional<Account> owner;  // Only if it is known to have been submitted for this spool.
  WallTime start;                // This and the next two are as in BackendStatus.
  bool workerFailed = false;
  bool cancelled = false;
  // With Active: it was sent to a host that answers, but that host has not confirmed its arrival.
  bool inTransit = false;
};

// A job that the scheduler has given an id.
struct KnownJob {
  std::string tag;
  Account account;
};
using KnownJobs = std::map<std::string, KnownJob, std::less<>>;  // By id.

// The answer to a submission that should be tried again later, as when the scheduler's queue is
// full. `words` are the scheduler's own.
inline BackendStatus refusedForNow(std::string_view words) {
  return {.state = BackendState::Pending,
          .reason = std::string("not accepted for now: ").append(words)};
}

// Makes the callback of a command whose only result is whether it worked.
inline CommandPool::Done reportProblemTo(std::function<void(BackendStatus)> done) {
  return [done = std::move(done)](const CommandOutcome& outcome) {
    done({.problem = outcome.problem()});
  };
}

struct Poll {
  std::string problem;          // Not empty: the jobs are not known, and the rest is empty.
  std::vector<ListedJob> jobs;  // Every job of Ferry's that it remembers, and perhaps others.
  BackendCapacity capacity;     // With a problem of its own if only the hosts are not known.
};

// What a scheduler offers so that it need not be polled whenever a job is submitted or ends.
class SparingPolls {
 public:
  SparingPolls() = default;
  SparingPolls(const SparingPolls&) = delete;
  SparingPolls& operator=(const SparingPolls&) = delete;
  virtual ~SparingPolls() = default;

  // Like BatchSystem::poll(), without the hosts.
  virtual void listJobs(std::function<void(Poll)> done) = 0;
  // The attempt has ended. Returns whether the latest poll's figures counted it as running.
  virtual bool release(const std::string& tag) = 0;
  // Those figures, with the room of the released attempts. It asks the scheduler nothing.
  [[nodiscard]] virtual BackendCapacity capacity() const = 0;
};

// Each call returns at once, and is answered exactly once on the same thread. The answers of
// submit(), poll() and cancel() must come after the call has returned.
class BatchSystem {
 public:
  using Done = std::function<void(BackendStatus)>;

  BatchSystem() = default;
  BatchSystem(const BatchSystem&) = delete;
  BatchSystem& operator=(const BatchSystem&) = delete;
  virtual ~BatchSystem() = default;

  // Comes before any other call.
  virtual void configure(const DriverSettings& settings) = 0;

  // Queues runnerScript() as the job's user, with what `job.demand` asks for. The answer is one of:
  // Pending with an id; refusedForNow(); Absent with a reason, if it was refused and surely made no
  // job; or Unknown with a problem.
  virtual void submit(const BackendJob& job, Done done) = 0;
  // Lists the jobs and the hosts. Only one poll runs at a time. A list of jobs that may be
  // incomplete must be answered as a problem, since a job that is left out counts as gone.
  virtual void poll(KnownJobs known, std::function<void(Poll)> done) = 0;
  // Removes a job that is pending, suspended or in transit. It has the id that the latest poll or
  // submission gave. Only the answer's problem is read.
  virtual void cancel(const BackendJob& job, Done done) = 0;

  // The rest is optional.

  // For BackendTraits::extendsRunLimits: raises a running job's time limit to `job.runLimit`. Only
  // the answer's problem is read.
  virtual void extend(const BackendJob& /*job*/, Done done) {
    done({.problem = "Ferry cannot extend run limits in this kind of scheduler"});
  }
  // For BackendTraits::booksReservations. Without it there is no reservation, so cancelling works.
  virtual void book(const Booking& booking, Adapter::Booked done) {
    done(booking.cancels ? "" : "Ferry cannot book reservations in this kind of scheduler");
  }
  // Sends SIGCONT to the runner alone, which then reads its request at once. Without this, it does
  // so within a second or two.
  virtual void wake(const BackendJob& /*job*/) {}
  // Cancels a listed job that no attempt is waiting for, unless its attempt still has a folder. It
  // is called only for rows that have an owner.
  virtual void sweep(const ListedJob& /*job*/) {}
  // How long to hold submissions back once the scheduler has lost jobs in a restart.
  [[nodiscard]] virtual Millis restAfterLoss() const { return {}; }
  virtual SparingPolls* sparingPolls() { return nullptr; }
};

}  // namespace ferry
