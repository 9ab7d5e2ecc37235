// What a gateway keeps on disk.
#pragma once

#include "schema/client.h"
#include "schema/condition.h"
#include "schema/peer.h"

namespace ferry {

struct Identity {
  std::string cluster;
  Epoch epoch;
  JobId lastJobId;
  bool restored = false;  // Set on a copy that is put in place, until a gateway has started on it.
  JobId rewoundUpTo;      // These jobs date from before a rewind, and wait for the awaited peers.
  std::vector<std::string> closedQueues;
  std::vector<std::string> inactiveQueues;
  std::uint64_t reservationsMade = 0;
  bool drained = false;
  std::vector<std::string> drainedPeers;
  // The last stored reading of core/retention_clock.h. Absent before format 4.
  WallTime retentionTime;
};

// What becomes of a job once the attempt that is being killed has ended.
enum class Afterwards : std::uint8_t {
  End,
  Requeue,
  Hold,
};

// What a job waits for before it may be placed anywhere.
struct Gate {
  Condition condition;  // Empty: none, or it has held.
  bool killsOrphan = false;
  WallTime begin;
  Cause beginCause =
      Cause::Unlisted;  // Set if `begin` ends the pause before a retry, and is no -b.
};

// An array's elements, by their places in it. One has a Job of its own only once it is taken out,
// to be placed or controlled; until then the array's Job stands for it.
struct Elements {
  std::vector<IndexRange> indexes;
  std::uint32_t limit = 0;   // 0: none.
  std::uint32_t next = 0;    // The first place that has not been taken out.
  std::string takenEarly;    // A bit for each place, set for those after `next` that have been.
  std::uint32_t inside = 0;  // How many have not been.
  std::uint32_t done = 0;
  std::uint32_t exited = 0;
  std::int32_t highestExitCode = 0;
};

// An unfinished job, element or array, at its origin.
struct Job {
  JobId id;
  Epoch epoch;  // Drawn at each start of the gateway, so an id given twice after a rewind differs.
  JobSpec spec;
  Intent intent = Intent::Run;
  EndReason killedBy = EndReason::None;
  bool submittedHeld = false;
  bool adopted = false;  // Known only from a peer's word, so it is never placed again.
  AttemptNumber lastAttempt;
  std::shared_ptr<const Placement> placement;  // Null while the job waits here.
  std::vector<JobEvent> events;
  Afterwards afterwards = Afterwards::End;
  Cause heldFor = Cause::Unlisted;   // Set while Ferry holds the job, and no user does.
  std::uint32_t failedLaunches = 0;  // At peers, since it was last held for that.
  std::uint32_t index = 0;
  std::shared_ptr<const Gate> gate;          // Null once it is open.
  std::shared_ptr<const Elements> elements;  // Null unless this is an array, which is never placed.
  // After `btop` or `bbot`: the job whose first queue position it shares, and its order there.
  JobId standsAt;
  std::int32_t shift = 0;
  std::uint16_t preExecFailures = 0;
  std::uint16_t exitRequeues = 0;  // By `bsub -Q`.
  std::vector<RunUse> earlierRuns;

  [[nodiscard]] JobKey key() const { return {id, index}; }
};

// Written with a job or an array, and kept as long as its history.
struct StoredSubmission {
  JobId id;
  Token token{};
  JobDetails details;
  // For `bmod`: the request without its details, script and environment. Absent from format 1.
  std::optional<Submit> asked;
};

// Lets a dependency find a job or an array by the name that `bsub -J` gave it.
struct JobName {
  std::string user;
  std::string name;
  JobId id;
  bool former = false;  // It has that name no longer.
};

// An attempt at its executor, which may be the origin itself, until the origin releases it.
struct Attempt {
  AttemptKey key;
  JobSpec spec;  // As the origin sent it.
  JobDetails details;
  std::string queue;
  bool sharedFiles = false;
  WallTime received;
  JobId arrivedAfter;  // The executor's own last job then, which fixes its place in the line.
  std::optional<Account> account;  // Present once the account has been looked up and admitted.
  Execution execution;
  Intent intent = Intent::Run;
  EndReason killedBy = EndReason::None;
  bool killAtOnce = false;
  bool askedHere = false;  // The intent is from a user of this cluster, not from the origin.
  bool prepared = false;   // Its folder was made, and is never made again.
  bool mayHaveRun = false;
  std::string backendId;
  std::vector<JobEvent> events;
  std::uint32_t tasks = 0;  // If above the job class's own: what it was given.
  bool staged = false;      // Its input files are in its folder.
  bool paused = false;      // The origin's RUN_WINDOW is closed.
  Mobility mobility = Mobility::Unstated;
};

struct PeerRecord {
  std::string cluster;
  Epoch epoch;
  Progress progress;
  Sequence queued;           // The last number given to a message for this peer.
  bool reconciling = false;  // Its Reconciled has not arrived yet.
  JobId highestIdSeen;
  WallTime silentSince;  // When the link went down; never, if it was up.
  bool awaited = false;  // It has not reconciled since this store was found to be rewound.
};

struct OutboxEntry {
  std::string peer;
  Sequence sequence;
  Message message;
};

// The last good answer for a UNIX group, or for a group that `egroup` lists.
struct Group {
  std::string name;
  bool external = false;  // From `egroup`, so it has no gid.
  Gid gid;
  std::vector<std::string> members;  // Sorted.

  auto operator<=>(const Group&) const = default;
};

// What one user's ended jobs have used in a fair-share queue, decayed up to `asOf`.
struct PastUse {
  std::string queue;
  std::string user;
  std::string userGroup;
  WallTime asOf;
  Millis cpuTime{};
  Millis runTime{};  // Of all slots together.
};

// Keeps an ended job's script or environment, so that the job can be requeued.
struct Retention {
  ContentHash hash{};
  WallTime until;
};

enum class CleanupKind : std::uint8_t {
  Unset,
  RemoveAttemptFolder,
  RemoveKeptOutput,
  RemoveScratch,
  Unlist,  // CLEAN_PERIOD is over: `bjobs -a` no longer shows the job.
  Forget,  // The history no longer keeps the job.
};

// Clean-up that is owed. It is stored with its cause, so a crash leaks nothing.
struct CleanupTask {
  WallTime due;
  CleanupKind kind = CleanupKind::Unset;
  AttemptKey key;   // With Unlist and Forget, the job's lastAttempt; no origin for an own job.
  Account account;  // The folder's owner.
};

}  // namespace ferry
