// What Ferry needs of a back end: start runners, say what became of them, and signal them. A
// scheduler implements the smaller interface in queueing/batch_system.h instead.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cluster_adapter/driver_settings.h"

namespace ferry {

// An attempt as its back end knows it.
struct BackendJob {
  AttemptKey key;  // Its attemptName() is the job's tag, since back ends reuse ids.
  Account account;
  std::string backendId;                 // Empty until a submission has been answered.
  std::string folder;                    // The runner's one argument.
  std::shared_ptr<const Demand> demand;  // Set only for submit().
  bool killed = false;                   // For notify(): the request is to end the job.
  Seconds runLimit{};                    // For extend(): the new limit.
};

struct BackendStatus {
  AttemptKey key;
  BackendState state = BackendState::Unknown;
  std::string backendId;
  std::string reason;         // The back end's own: why the job waits, or why it was cancelled.
  std::string problem;        // Why the call failed or timed out.
  bool suspended = false;     // With Active: the back end has suspended it.
  WallTime start;             // With Pending: the back end's estimate.
  bool workerFailed = false;  // With Absent: its host did not boot, or went down.
  // With Absent: the back end lists it as cancelled. If a runner has the claim, somebody meant to
  // end the job. If none has, its host may only have failed to launch it.
  bool cancelled = false;
};

// Calls are batched and return at once. Each is answered exactly once, later and on the same
// thread, with a status for each job in order. Any status may be Unknown: a submission that failed
// may still have made a job. An adapter may start a runner twice or forget one; the claim in the
// spool, not the adapter, makes the command run once.
class Adapter {
 public:
  using Answer = std::function<void(std::vector<BackendStatus>)>;
  using Booked = std::function<void(std::string problem)>;

  struct Listener {
    // Something about a submitted or queried job may have changed.
    std::function<void(const AttemptKey& key)> changed;
    std::function<void(BackendCapacity)> capacity;
  };

  Adapter() = default;
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  virtual ~Adapter() = default;

  // Comes before any other call, and is soon followed by a report of the capacity if that is new.
  virtual void configure(const DriverSettings& settings) = 0;

  virtual void submit(std::vector<BackendJob> jobs, Answer answer) = 0;
  virtual void query(std::vector<BackendJob> jobs, Answer answer) = 0;
  // Makes each job's runner read the request that waits in its folder.
  virtual void notify(std::vector<BackendJob> jobs, Answer answer) = 0;
  // Takes jobs whose claim the gateway holds out of the back end's queue.
  virtual void cancel(std::vector<BackendJob> jobs, Answer answer) = 0;
  // Raises the back end's own time limit on running jobs. A status with no problem means that the
  // new limit is in force.
  virtual void extend(std::vector<BackendJob> jobs, Answer answer) = 0;
  // Makes, changes or cancels a reservation. `done` gets the problem, or nothing if it worked.
  virtual void book(const Booking& booking, Booked done) = 0;
  // Stops reporting changes of the job to the listener.
  virtual void forget(const AttemptKey& key) = 0;

  // Whether runners may be on other machines, whose writes to the spool go unnoticed here.
  [[nodiscard]] virtual bool runsElsewhere() const = 0;
};

}  // namespace ferry
