// The boundary between the core and the cluster: orders go out, observations come back.
// Every order can be repeated, and none is assumed to have worked until an observation says so.
#pragma once

#include "schema/attempt.h"
#include "schema/backend.h"
#include "schema/host_load.h"
#include "schema/site_resources.h"

namespace ferry {

// LSB_MEMLIMIT_ENF_CONTROL: a job past its memory limit is killed only once its host is this full.
struct MemoryControl {
  std::uint32_t memoryPercent = 0;  // 0: not set.
  std::uint32_t swapPercent = 0;    // 0: memory alone counts.
  Seconds interval{};
  bool killsAll = false;  // Otherwise only the job that is furthest past its limit.
};

// LSB_SET_TMPDIR and LSF_TMPDIR: each job gets a temporary folder, which is removed at its end.
struct TemporaryFolders {
  std::string variable;  // It names the folder to the job. Empty: jobs get none.
  std::string parent;    // Empty: /tmp.
};

// All that a runner needs to know, besides the script and the environment.
struct JobManifest {
  AttemptKey key;
  JobSpec spec;  // As submitted: the job class holds the origin's user and queue.
  JobDetails details;
  Account account;
  std::string cluster;         // The executor.
  std::string queue;           // At the executor.
  bool deliverOutput = false;  // The runner sees the origin's files, so it writes -o and -e.
  bool exitIfNoWorkDir = false;
  Seconds terminateInterval{};
  std::vector<std::string> siteEnvironment;  // The executor's `FERRY_*` and `LSF_*` values.
  BackendId adapter;
  MemoryControl memoryControl;
  TemporaryFolders temporaryFolders;
  std::uint32_t hostSlots = 0;  // The slots of the gateway's machine, if the job runs there.
  // The runner uses these two, and not those in the spec's job class.
  std::uint32_t tasks = 0;
  RunLimits limits;
  bool filesTravel = false;  // The files of -i and -f pass through the attempt's folder.
  Mobility mobility = Mobility::Unstated;
  // Same if the gateway already takes the folders to be shared, as at the origin or under
  // SHARED_FS. Otherwise the runner compares them.
  FolderVisibility sight = FolderVisibility::Untested;
  bool workspaceCopy = false;  // As in RunStart. Only the runner sets it.
  // If the gateway gives out the machine's GPUs, the job sees only those with these indexes.
  bool confinedToGpus = false;
  std::vector<std::uint32_t> gpus;
};

// What a back end is asked for.
struct Demand {
  JobClass jobClass;  // With the local account and queue, the tasks given and the limits in force.
  std::string backendQueue;          // Empty: the back end's default.
  std::vector<std::string> options;  // BACKEND_OPTIONS, filled in.
  // Host lists, only for a back end that has BackendTraits::needsHostLists.
  std::string excludedHosts;
  std::string chosenHosts;  // Empty: the back end chooses.
  std::string reservation;  // Booking::name, or empty.
};

// One of the back end's own queues or partitions, as BACKEND_QUEUE names it.
struct BackendQueue {
  std::string name;
  std::vector<HostClass> hosts;
  Seconds maxRunTime{};  // 0: none.

  bool operator==(const BackendQueue&) const = default;
};

// What a back end has, and can do.
struct BackendCapacity {
  // If the back end queues jobs, the free figures already allow for every job that it has started,
  // and for jobs from outside Ferry that are about to start. Otherwise they allow for no job, and
  // the gateway subtracts its own.
  std::vector<HostClass> hosts;
  std::vector<BackendQueue> queues;  // None: every queue has all the hosts.
  std::string defaultQueue;
  std::vector<std::string> abilities;  // See abilities.h.
  std::string problem;    // Not empty: it does not answer, so the hosts are as last seen.
  bool tooLarge = false;  // It does answer, and `problem` names the bound that it is past.
  // The back end was not asked again. These are its last figures, with the room of the jobs that
  // have ended since then, and still without the jobs that have started.
  bool estimated = false;
  std::vector<GpuDevice> gpuDevices;  // The gateway gives these to jobs, one by one.
  std::string gpuProblem;             // Why the search for them failed.
  std::vector<HostLoad> loads;        // Of the hosts that the back end measures.

  bool operator==(const BackendCapacity&) const = default;
};

enum class OrderKind : std::uint8_t {
  Unset,
  Prepare,  // Make and sync the attempt's folder, unless a complete one exists.
  Launch,   // Hand a runner to the back end, then keep reporting changes.
  Inspect,  // Ask the back end, then read the spool, then keep reporting changes.
  Revoke,   // Take the claim if nobody has. If it is ours, take the job out of the back end.
  Control,  // Make a claimed attempt follow `intent`, and send it `signal` if there is one.
  Extend,   // Raise a claimed attempt's run limit: first the back end's, then the runner's.
};

struct Order {
  OrderKind kind = OrderKind::Unset;
  AttemptKey key;
  Account account;
  std::string backendId;
  std::shared_ptr<const Demand> demand;         // With Launch.
  std::shared_ptr<const JobManifest> manifest;  // With Prepare.
  Intent intent = Intent::Run;                  // With Control: Run, Stop or Kill.
  EndReason killedBy = EndReason::None;
  std::int32_t signal = 0;  // With Kill, SIGKILL skips the gentler signals.
  Seconds runLimit{};       // With Extend: the new limit, counted from the start.
};

enum class SpoolState : std::uint8_t {
  Unknown,  // It could not be read.
  Missing,
  Unclaimed,
  Revoked,  // The gateway holds the claim, so the attempt never started.
  Claimed,  // A runner holds the claim.
  Running,
  Suspended,
  Finished,
};

enum class BackendState : std::uint8_t {
  Unknown,  // It was not asked, or did not answer.
  Absent,   // It answered, and has no such job.
  Pending,
  Active,
  Cancelled,  // It ended the job itself.
};

// What the cluster has found out about an attempt. Each order is answered by one observation, and
// more follow whenever a launched or inspected attempt changes. In each, the spool was read after
// the back end was asked. Observations may arrive out of order.
struct Observation {
  AttemptKey key;
  OrderKind answers = OrderKind::Unset;
  std::string problem;  // Not empty: the order failed, or its outcome is unknown.
  SpoolState spool = SpoolState::Unknown;
  BackendState backend = BackendState::Unknown;
  std::string backendId;
  std::string backendReason;
  std::optional<RunStart> start;
  std::optional<RunResult> result;  // With Finished.
  bool backendSuspended = false;    // With Active.
  WallTime backendStart;            // With Pending: when the back end expects to start it.
  bool workerFailed = false;        // It was given a worker that did not boot.
  // With Revoked: a runner took the claim and declined the job. This says which folder it missed.
  FolderVisibility declined = FolderVisibility::Untested;
  Cause declinedFor = Cause::Unlisted;  // In place of `declined`: what else the node lacks.
};

enum class Recurrence : std::uint8_t { Once, Daily, Weekly };

// Tells the back end to have a reservation of this name and description. It creates the
// reservation, or changes the one that it has.
struct Booking {
  std::string name;                // Letters, digits and `_`.
  bool cancels = false;            // Delete the reservation. The other fields are then unused.
  std::vector<std::string> users;  // Accounts. None: nobody may use it.
  std::vector<HostShare> hosts;    // With the slots on each.
  bool wholeHosts = false;
  WallTime begin;  // It may be past. If it recurs, this is the start of the present or next period.
  WallTime end;
  Recurrence recurrence = Recurrence::Once;
  bool open = false;  // Its jobs may outlast it.
};

// The facts of LSF's job report, and the files that it goes to.
struct EndedRun {
  JobSpec spec;
  JobDetails details;
  Placement placement;  // Its execution has Ended.
};

}  // namespace ferry
