// What a gateway keeps on disk.
#pragma once

#include "schema/client.h"
#include "schema/condition.h"
#include "schema/peer.h"

namespace ferry {

// The one record about the gateway itself.
struct Identity {
  std::string cluster;
  Epoch epoch;
  JobId lastJobId;
  bool restored = false;  // Set when a backup is restored, until a gateway has started on it.
  // After a rewind, jobs up to this id are held back until no peer is `awaited`. See
  // core/peers/quarantine.h.
  JobId rewoundUpTo;
  std::vector<std::string> closedQueues;
  std::vector<std::string> inactiveQueues;
  std::uint64_t reservationsMade = 0;
  bool drained = false;
  std::vector<std::string> drainedPeers;
  // The last stored reading of core/state/retention_clock.h. Zero in a store that 0.2.0 wrote.
  WallTime retentionTime;
  // The gateway's own account, for a start at which the name service is slow.
  Uid gatewayUid;
  std::string gatewayUser;
};

// What becomes of a job once the attempt that is being killed has ended.
enum class AfterKill : std::uint8_t {
  End,
  Requeue,
  Hold,
};

// What a job waits for before it may be placed anywhere.
struct StartCondition {
  Condition condition;  // Empty: the job has no dependency, or it has been met.
  bool killsOrphan = false;
  WallTime begin;
  // Set if `begin` is the end of the pause before a retry, and does not come from -b.
  Cause beginCause = Cause::Unlisted;
};

// The jobs that a name stands for change as jobs come and go, and each condition means those of its
// own time. So a set of jobs has versions, numbered from 0, and each is stored as its difference
// from the one before.
struct JobSetVersion {
  JobSetId set;
  std::uint32_t version = 0;
  std::vector<JobKey> joined;  // Sorted.
  // A member's number is its position among all that have joined the set, from 0.
  std::vector<std::uint32_t> left;
};

// The state of an array's elements. An element's *place* is its position in `indexes`, from 0. It
// stays *inside* the array's Job until it is placed or controlled by itself, and only then is it
// *taken out* and given a Job of its own.
struct Elements {
  std::vector<IndexRange> indexes;
  std::uint32_t limit = 0;  // 0: none.
  std::uint32_t next = 0;   // The first place that has not been taken out.
  // One bit for each place, set for those after `next` that have been taken out.
  std::string takenEarly;
  std::uint32_t inside = 0;  // How many elements are still inside.
  std::uint32_t done = 0;
  std::uint32_t exited = 0;
  std::int32_t highestExitCode = 0;
};

// An unfinished job, element or array, at its origin.
struct Job {
  JobId id;
  // Drawn at random at each start of the gateway. It tells two jobs apart that were given the same
  // id, one before and one after the store was rewound.
  Epoch epoch;
  [[no_unique_address]] JobSpec spec;  // The next two take the place of the padding at its end.
  Intent intent = Intent::Run;
  EndReason killedBy = EndReason::None;
  bool submittedHeld = false;
  // The store had lost the job, and it was recovered from a peer or from the spool. It is never
  // placed again.
  bool adopted = false;
  AfterKill afterwards = AfterKill::End;
  Cause heldFor = Cause::Unlisted;  // Set if Ferry, and not a user, has held the job.
  AttemptNumber lastAttempt;
  // Failed launches at peers since the job was last held for them.
  std::uint32_t failedLaunches = 0;
  std::uint32_t index = 0;
  std::shared_ptr<const Placement> placement;  // Null while the job waits here.
  CopyOnWrite<std::vector<JobEvent>> events;
  std::shared_ptr<const StartCondition> gate;  // Null once it is open.
  std::shared_ptr<const Elements> elements;  // Null unless this is an array, which is never placed.
  // Set by `btop` and `bbot`, which move a job to where the job with id `standsAt` was first
  // queued. `shift` orders the jobs that stand there. See QueuePosition.
  JobId standsAt;
  std::int32_t shift = 0;
  std::uint16_t preExecFailures = 0;
  std::uint16_t exitRequeues = 0;  // How often `bsub -Q` has requeued it.
  CopyOnWrite<std::vector<RunUse>> earlierRuns;

  [[nodiscard]] JobKey key() const { return {id, index}; }
};

// Written with a job or an array, and kept as long as its history.
struct StoredSubmission {
  JobId id;
  Token token{};
  JobDetails details;
  // The request without its details, script and environment, which `bmod` starts from. It is absent
  // if the request is not known, as for an adopted job.
  std::optional<Submit> asked;
};

// Lets a dependency find a job or an array by the name that `bsub -J` gave it.
struct JobName {
  std::string user;
  std::string name;
  JobId id;
  bool former = false;  // The job no longer has that name.
};

// An attempt as its executor stores it, until the origin releases it. The executor may be the
// origin itself.
struct Attempt {
  AttemptKey key;
  JobSpec spec;  // As the origin sent it.
  CopyOnWrite<JobDetails> details;
  std::string queue;
  bool sharedFiles = false;
  WallTime received;
  // The executor's own last job id on arrival, which fixes the attempt's position in the queue.
  JobId arrivedAfter;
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
  std::uint32_t tasks = 0;  // If above JobClass::tasks: how many tasks it was given.
  bool staged = false;      // Its input files are in its folder.
  bool paused = false;      // The origin's RUN_WINDOW is closed.
  Mobility mobility = Mobility::Unstated;
  bool foldersUnseen = false;   // As in Forward.
  bool confinedToGpus = false;  // This and `gpus` are as in JobManifest.
  CopyOnWrite<std::vector<std::uint32_t>> gpus;
};

struct PeerRecord {
  std::string cluster;
  Epoch epoch;
  Progress progress;
  Sequence queued;           // The last number given to a message for this peer.
  bool reconciling = false;  // Its Reconciled has not arrived yet.
  JobId highestIdSeen;
  WallTime silentSince;  // When the link went down. Zero while it is up.
  bool awaited = false;  // The peer has not reconciled since this store was found to be rewound.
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

enum class NameKind : std::uint8_t { User, Missing, Group };

// The last good answer to what a name in the configuration's user lists is.
struct KnownName {
  std::string name;
  NameKind kind = NameKind::User;
};

// What one user's ended jobs have used in a fair-share queue, decayed up to `asOf`.
struct PastUse {
  std::string queue;
  std::string user;
  std::string userGroup;
  WallTime asOf;
  Millis cpuTime{};
  Millis runTime{};  // The sum over all slots.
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

// Clean-up that is still to be done. It is stored in the same batch as the change that makes it
// necessary, so a crash leaves nothing behind for good.
struct CleanupTask {
  WallTime due;
  CleanupKind kind = CleanupKind::Unset;
  // With Unlist and Forget, this is the job's lastAttempt, and its `origin` is empty for one of
  // this cluster's own jobs.
  AttemptKey key;
  Account account;  // The folder's owner.
};

}  // namespace ferry
