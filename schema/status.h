// What a gateway tells of its clusters, queues, limits and users, in answer to a Describe.
#pragma once

#include "schema/host_load.h"
#include "schema/job_view.h"
#include "schema/site_resources.h"

namespace ferry {

// Unfinished jobs by state. They are counted in slots, as LSF does, unless a field says otherwise.
struct Tally {
  std::uint64_t pending = 0;
  std::uint64_t held = 0;
  std::uint64_t running = 0;
  std::uint64_t suspended = 0;
  std::uint64_t systemSuspended = 0;  // The part of `suspended` that is SSUSP.
  std::uint64_t waitingJobs = 0;      // The pending and held ones, counted in jobs.

  [[nodiscard]] std::uint64_t total() const { return pending + held + running + suspended; }
  void operator+=(const Tally& more) {
    pending += more.pending;
    held += more.held;
    running += more.running;
    suspended += more.suspended;
    systemSuspended += more.systemSuspended;
    waitingJobs += more.waitingJobs;
  }
};

enum class FlowStatus : std::uint8_t {
  Unset,
  Ok,
  Disconnected,
  Rejected,
};

// A row of `bclusters`.
struct Flow {
  std::string localQueue;
  bool sends = false;
  std::string remoteQueue;  // Empty when it receives.
  std::string cluster;
  FlowStatus status = FlowStatus::Unset;
  bool drained = false;  // One of the two gateways has drained it, so no new job uses it.
};

// What is known of whether a peer sees this cluster's users' folders.
struct FolderSharing {
  bool stated = false;      // Both sides say SHARED_FS = Y.
  bool comparable = false;  // The peer's release compares folders.
  // The numbers of users whose latest job's folders the peer's nodes did and did not see.
  std::uint64_t usersSeen = 0;
  std::uint64_t usersUnseen = 0;
};

// What is wrong with a cluster, or with the link to it.
enum class ClusterFault : std::uint8_t {
  None,
  NoContact,        // The connection failed or was lost, or the peer has gone silent.
  OurKeyRefused,    // It has no Peer section with this gateway's key.
  WrongPeer,        // What answers at its address has another key or another name.
  ProtocolVersion,  // The two releases are too far apart.
  NoPeerSection,
  Reconciling,
  BackendDown,
  DiskLow,
  BackendTooLarge,
  // The rest are causes for which a working link goes down.
  Silent,         // The connection stayed open, and carried nothing or too little.
  Stalled,        // This gateway itself did no work for so long that its peer gave up.
  FrameTooLarge,  // This gateway had a frame to send that is past the bound.
  BadFrames,      // The peer does not keep to the protocol.
  DialledTwice,   // A second connection came with the peer's key while the first was in use.
};

// The words add what a person needs, such as the address or the system's own message.
struct ClusterProblem {
  ClusterFault fault = ClusterFault::None;
  std::string words;

  bool operator==(const ClusterProblem&) const = default;
};

struct ClusterStatus {
  std::string name;
  bool up = false;
  WallTime since;       // When the link last came up or went down. Zero if it has not been up.
  std::string problem;  // Why the link is down, if known; for this cluster, what hinders it.
  std::string address;  // Empty if the peer dials.
  // The rest of a peer's description is from its last summary, and empty before the first.
  std::string host;
  std::string admin;
  std::uint64_t hosts = 0;
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
  std::uint64_t jobsWaiting = 0;   // Our jobs that wait there; for this cluster, its backlog.
  std::uint64_t jobsRunning = 0;   // Our jobs that run there.
  std::uint64_t jobsReceived = 0;  // Its unfinished jobs here.
  std::uint64_t outboxDepth = 0;
  bool drained = false;               // By this gateway's administrator.
  std::string release;                // Such as `0.2.0`. Empty if not known.
  std::int64_t clockAheadMillis = 0;  // How far its clock is ahead of ours. 0 if not known.
  // Its jobs that have ended here, and that it has not released.
  std::uint64_t jobsUncollected = 0;
  FolderSharing folders;
  ClusterFault fault = ClusterFault::None;  // What `problem` describes.
  bool drainedThere = false;      // By its own administrator, for all peers or for this cluster.
  std::uint32_t recentDrops = 0;  // How often the link went down in the last ten minutes.
  ClusterProblem dropCause;       // The most telling cause of those.
  bool takesWorkspaces = false;   // Its nodes can show a copy under the original's path.
  std::vector<ContainerRuntime> runtimes;
};

struct ClusterList {
  std::vector<ClusterStatus> clusters;  // This cluster, then its peers by name.
  std::vector<Flow> flows;
  Tally received;  // Peers' unfinished jobs here, in jobs.
};

// A key of the configuration, and its value in force.
struct Setting {
  std::string name;
  std::string value;
};

struct SettingList {
  std::vector<Setting> settings;
};

struct GpuStatus {
  GpuDevice device;
  std::uint32_t running = 0;  // Jobs.
  std::uint32_t suspended = 0;
  std::uint64_t reservedBytes = 0;  // Their `gmem`.
};

struct ClusterHosts {
  std::string cluster;
  std::string problem;  // Not empty: the hosts are as last seen.
  std::vector<HostClass> hosts;
  std::vector<GpuStatus> gpus;  // Only if this gateway gives out its machine's GPUs itself.
  std::vector<HostLoad> loads;  // Only for this cluster, and if they were asked for.
};

struct HostList {
  std::vector<ClusterHosts> clusters;  // This cluster, then its peers by name.
  std::vector<HostGroup> hostGroups;   // In the order written.
};

// One holder of shares in a queue.
struct ShareRow {
  std::string parent;  // The groups above it, as `/physics/`.
  std::string name;
  std::uint32_t shares = 0;
  std::int64_t priority = 0;  // In thousandths.
  std::uint64_t slots = 0;    // Those of jobs that are placed in this cluster.
  std::uint64_t forwardedSlots = 0;
  Millis cpuTime{};  // This and `runTime` are decayed over time.
  Millis runTime{};
};

struct QueueStatus {
  std::string name;
  std::string description;
  std::int32_t priority = 0;
  bool isDefault = false;
  std::int64_t maxSlots = -1;         // QJOB_LIMIT; -1: none.
  std::int64_t maxSlotsPerUser = -1;  // UJOB_LIMIT; -1: none.
  Tally tally;
  // As configured; empty if not set.
  std::string users;
  std::string hosts;
  std::string sendJobsTo;
  std::string receiveJobsFrom;
  std::string forwardUsers;
  std::string jobBacklog;
  std::string taskBacklog;
  std::vector<Setting> settings;  // Its keys on resources and limits, as configured.
  bool closed = false;            // It takes no new jobs.
  bool inactive = false;          // It starts and forwards none.
  std::vector<ShareRow> shares;   // Parents first.
  bool outsideWindow = false;     // It is inactive only because its time windows are closed.
  RunLimits defaults;
  RunLimits ceilings;
  std::vector<ProcessLimit> processDefaults;
  std::vector<ProcessLimit> processCeilings;
  bool allowsExclusive = false;
  bool rerunnable = false;
  std::optional<bool> interactive;  // If set, its jobs must be interactive, or must not be.
  // If they were asked for, the hosts of this cluster that it uses. Each entry is a host list.
  std::vector<std::string> hostLists;
};

struct ApplicationStatus {
  std::string name;
  std::string description;
  Tally tally;
  std::vector<Setting> settings;  // As configured.
  RunLimits ceilings;
  std::vector<ProcessLimit> processCeilings;
};

struct ApplicationList {
  std::vector<ApplicationStatus> applications;
};

struct QueueList {
  std::vector<QueueStatus> queues;  // Highest priority first.
};

enum class Resource : std::uint8_t {
  Unset,
  Slots,
  Jobs,
  ForwardedTasks,
  ForwardedJobs,
  PendingSlots,
  PendingJobs,
  Memory,  // In MiB.
  Gpus,
  Dispatches,
  PlacedJobs,  // Those of a job group, in all clusters.
};

// The users, queues, projects or clusters that a limit covers. If `names` is empty, it covers all
// of them together.
struct Consumer {
  std::string names;
  bool each = false;   // The PER_ form.
  std::string member;  // With `each`: the one member that the row counts.
};

// One counter of one limit. A Limit section with two resources gives two rows of the same name.
struct LimitRow {
  std::string name;
  std::string keyword;  // As written: SLOTS, FWD_TASKS, QJOB_LIMIT, MAX_JOBS and so on.
  std::string source;   // `file:line`.
  Consumer users;
  Consumer queues;
  Consumer projects;
  Consumer clusters;
  Resource resource = Resource::Unset;
  std::uint64_t used = 0;
  std::uint64_t max = 0;
  std::uint64_t waitingJobs = 0;  // Only in an Overview: the jobs that it was seen to hold back.

  [[nodiscard]] double fullness() const {
    return max == 0 ? 1 : static_cast<double>(used) / static_cast<double>(max);
  }
};

struct LimitList {
  // Every counter above zero, and one row with `used` 0 for each limit that has none.
  std::vector<LimitRow> rows;
};

// This cluster's own unfinished jobs of one queue, at one cluster.
struct JobCount {
  std::string queue;
  std::string cluster;  // Empty: they are not placed.
  Tally jobs;           // In jobs, not slots.
};

// How many jobs wait for one reason. A job counts under every reason that any of its possible
// clusters gives.
struct WaitCount {
  std::string reason;  // A fixed name, such as `no_slots`.
  std::string words;
  std::uint64_t jobs = 0;
  std::uint64_t received = 0;  // Peers' jobs that wait here, which `jobs` does not count.
};

// A file on its way to this gateway.
struct TransferStatus {
  JobRef job;
  std::string peer;
  Part part = Part::Unset;
  std::uint64_t bytes = 0;
  std::uint64_t totalBytes = 0;  // 0: not known.
};

// The gateway at a glance. Its size does not grow with the number of jobs or users.
struct Overview {
  ClusterList federation;
  std::vector<JobCount> jobs;
  std::vector<WaitCount> waits;  // Every reason, even one that no job has.
  std::vector<LimitRow> limits;  // The fullest counter of each limit, fullest first.
  // The counters that hold jobs back, and then those that are nearly full. Only the first few.
  std::vector<LimitRow> pressingLimits;
  std::vector<JobView> largestJobs;  // A few that run: the caller's first, and by their memory.
  // The daemon adds the rest.
  std::vector<TransferStatus> transfers;     // The largest few.
  std::vector<std::string> missingCommands;  // The back end's commands that were not found.
  std::string httpProblem;                   // Why nothing listens on HTTP, though that is set.
  std::string refusedKey;  // The log's message about a peer's key that was refused lately.
};

struct GroupStatus {
  std::string name;
  std::vector<std::string> members;  // As configured; subgroups end in '/'.
  std::vector<std::string> users;    // With subgroups expanded.
  std::string admins;
  bool known = false;          // False: it, or a subgroup, has never been looked up.
  std::uint32_t priority = 0;  // 0: none.
  std::string shares;          // USER_SHARES, as in `[ann, 4] [others, 1]`.
};

struct GroupList {
  std::vector<GroupStatus> groups;
};

struct UserStatus {
  std::string name;
  bool known = false;                // False: neither a user nor a group that the gateway knows.
  std::int64_t maxSlots = -1;        // MAX_JOBS; -1: none.
  std::int64_t maxPendingJobs = -1;  // MAX_PEND_JOBS; -1: none.
  Tally tally;
  std::uint32_t priority = 0;                   // 0: none.
  std::optional<std::int64_t> maxPendingSlots;  // MAX_PEND_SLOTS.
};

struct UserList {
  std::vector<UserStatus> users;
};

}  // namespace ferry
