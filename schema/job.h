// What a job is, and what is known of its runs. Strings are bytes, not text in any encoding.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schema/resources.h"
#include "schema/types.h"

namespace ferry {

// How a user names a job: `12`, `12[3]`, or `12@east` for one that this cluster received.
struct JobRef {
  std::string origin;  // Empty for this cluster's own jobs.
  JobId id;
  std::uint32_t index = 0;  // The array element; 0 outside arrays, and for an array as a whole.

  auto operator<=>(const JobRef&) const = default;
};

// One of this cluster's own jobs, elements or arrays.
struct JobKey {
  JobId id;
  std::uint32_t index = 0;

  [[nodiscard]] JobRef ref() const { return {"", id, index}; }
  auto operator<=>(const JobKey&) const = default;
};

// `first-last:step` in an array's index list.
struct IndexRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  std::uint32_t step = 1;

  auto operator<=>(const IndexRange&) const = default;
};

// Names one placement of one job in the whole federation, for ever.
struct AttemptKey {
  std::string origin;
  Epoch epoch;
  JobId id;
  std::uint32_t index = 0;  // The array element; 0 outside arrays.
  AttemptNumber attempt;

  // As its executor names the job.
  [[nodiscard]] JobRef job() const { return {origin, id, index}; }
  auto operator<=>(const AttemptKey&) const = default;
};

// A UNIX account, as the name service last described it.
struct Account {
  std::string name;
  Uid uid;
  Gid gid;
  std::vector<Gid> groups;  // Sorted; the primary group is among them.
  std::string home;

  auto operator<=>(const Account&) const = default;
};

// One word of `bsub -clusters`. The names `all` and `others` stand for the clusters not named.
struct ClusterChoice {
  std::string cluster;
  std::uint32_t preference = 0;
  bool excluded = false;

  auto operator<=>(const ClusterChoice&) const = default;
};

enum class ApsKind : std::uint8_t {
  None,
  Admin,   // Added to the computed value.
  System,  // In place of it, and ahead of every computed one.
};

// `bmod -aps`.
struct ApsOverride {
  ApsKind kind = ApsKind::None;
  std::int64_t thousandths = 0;

  auto operator<=>(const ApsOverride&) const = default;
};

// Tells one folder from every other. Two are the same if either number is equal, and not zero.
struct FolderIdentity {
  std::uint64_t onHost = 0;     // Holds within one running kernel.
  std::uint64_t onNetwork = 0;  // Holds for every host that mounts the folder.

  auto operator<=>(const FolderIdentity&) const = default;
};

// A job's folder and its user's home, as the command that submitted it saw them.
struct JobFolders {
  FolderIdentity folder;
  FolderIdentity home;
  std::uint64_t fileSystem = 0;  // Equal for a host's folders on one file system. 0: not surveyed.

  auto operator<=>(const JobFolders&) const = default;
};

// The variables of a job's environment that look like credentials, and that -env did not name.
struct Credentials {
  std::vector<std::string> names;  // Sorted. Only the first few, if there are very many.
  std::string used;                // One that the command or the script names, or empty.

  auto operator<=>(const Credentials&) const = default;
};

// Where a job would be safe at a peer of revision 1, whose runner compares no folders.
struct SafeUnchecked {
  bool inSharedFolder = false;
  bool inPrivateFolder = false;

  auto operator<=>(const SafeUnchecked&) const = default;
};

// Everything about a job that its placement depends on. Jobs of equal classes share one bucket of
// the backlog, so the scheduler judges them once.
struct JobClass {
  std::string user;
  std::string queue;
  std::string project;
  std::string userGroup;
  std::uint32_t tasks = 0;
  std::vector<ClusterChoice> clusters;  // Empty: any that the queue allows.
  std::uint32_t maxTasks = 0;  // If above `tasks`: it takes up to this many, where they are free.
  std::string application;
  Requirement requirement;
  RunLimits limits;
  bool copiesFiles = false;
  std::vector<std::string> needs;  // Further abilities that its cluster must have; see abilities.h.
  std::string jobGroup;            // -g, such as `/a/b`.
  std::uint32_t priority = 0;      // -sp. 0: the default.
  ApsOverride aps;
  std::string reservation;  // -U, always as `id@cluster`.
  JobFolders folders;
  Credentials credentials;
  SafeUnchecked safeUnchecked;
  bool copiesInPlace = false;  // As copiesInPlace() says of its details.

  auto operator<=>(const JobClass&) const = default;
};

struct ContentRef {
  ContentHash hash{};
  std::uint32_t bytes = 0;  // 0: no content.

  auto operator<=>(const ContentRef&) const = default;
};

// A script or an environment. An environment is `NAME=value` entries, each ended by a NUL.
struct Content {
  ContentHash hash{};
  std::string bytes;
};

// Gateways of revision 1 compare no folders, hold back no credentials, and bring no leftovers home.
inline constexpr std::uint16_t kFolderRevision = 2;
inline constexpr std::uint16_t kRevision = kFolderRevision;

// The part of a submission that stays in memory.
struct JobSpec {
  std::shared_ptr<const JobClass> jobClass;  // Never null.
  Token token{};
  std::string name;
  bool named = false;  // False: the name is the command's text, which other users may not see.
  std::string fromHost;
  WallTime submitted;
  Seconds runLimit{};  // 0: none. The job class has it too.
  ContentRef script;   // None: JobDetails::command is the whole script.
  ContentRef environment;
  bool rerunnable = false;     // If it is lost, it runs again.
  std::uint16_t revision = 0;  // Of the gateway that took it in.
  // If the job class names credentials: the environment without them.
  ContentRef screenedEnvironment;

  // All that the store keeps for the job by content.
  [[nodiscard]] std::array<ContentRef, 3> contents() const {
    return {script, environment, screenedEnvironment};
  }
};

// One `bsub -f`. Paths are as typed; see job_paths.h.
struct FileCopy {
  std::string local;    // At the origin, from the submission folder.
  std::string remote;   // At the executor, from the job's working folder.
  bool before = false;  // It is copied to the job.
  bool after = false;   // It is copied back.
  bool append = false;  // With `after`.

  bool operator==(const FileCopy&) const = default;
};

struct OutputFile {
  std::string path;  // As typed; see job_paths.h. Empty: not asked for.
  bool overwrite = false;
};

// `bsub -Q`: the exit codes on which a job is requeued.
struct RequeueRule {
  bool all = false;                     // Every code but 0, and but those of `codes`.
  std::vector<std::int32_t> codes;      // Sorted.
  std::vector<std::int32_t> elsewhere;  // EXCLUDE(): these too, avoiding where it ran. Sorted.

  bool operator==(const RequeueRule&) const = default;
};

struct MailWishes {
  std::string address;    // -u. Empty: the job's user.
  bool atStart = false;   // -B.
  bool atEnd = false;     // -N.
  bool ifExited = false;  // -Ne.

  bool operator==(const MailWishes&) const = default;
};

enum class Interaction : std::uint8_t {
  None,
  Streams,   // -I.
  Terminal,  // -Ip and -Is.
};

struct WindowSize {
  std::uint16_t rows = 0;
  std::uint16_t columns = 0;

  bool operator==(const WindowSize&) const = default;
};

// What the user of an interactive job has done since their last input event.
struct InputEvent {
  std::uint64_t number = 0;  // From 0, with no gaps. A repeat has no effect.
  std::string typed;         // At most kInputEventBytes.
  bool endsInput = false;
  WindowSize window;
};

// What the submitting command found out about its user's folders.
struct FolderSurvey {
  std::string folder;  // The job's folder, or the nearest above it that existed.
  std::string home;    // Empty: the command did not look.
  JobFolders identities;
};

// The part of a submission that stays on disk until it is needed.
struct JobDetails {
  std::string command;    // For display; a script's lines are joined by ';' and cut to kTextBytes.
  std::string submitDir;  // Absolute.
  std::string workDir;    // -cwd as typed, or empty.
  std::string home;       // The user's, at the origin.
  std::string input;
  OutputFile output;
  OutputFile error;
  std::uint32_t umask = 0;
  std::vector<std::string> unusedOptions;
  std::string requestedResources;  // The -R options as typed, for display; cut to kTextBytes.
  std::vector<FileCopy> copies;
  // Not empty: it is an array. The gateway makes them ascend, with each `last` an element.
  std::vector<IndexRange> indexes;
  std::uint32_t arrayLimit = 0;  // The `%` of -J. 0: none.
  std::string dependency;        // -w as typed.
  bool killsOrphan = false;      // -ti.
  WallTime begin;                // -b.
  std::string preExec;           // -E.
  std::string postExec;          // -Ep.
  std::string loginShell;        // -L.
  RequeueRule requeue;
  MailWishes mail;
  Interaction interaction = Interaction::None;
  WindowSize window;  // With a terminal: its size at first.
  FolderSurvey survey;
  std::vector<std::string> namedVariables;    // By -env.
  std::vector<std::string> programVariables;  // Credentials that the command's script names.
};

// What the job's owner, or the scheduler, wants of an attempt. Asking twice changes nothing.
enum class Intent : std::uint8_t {
  Run,
  Stop,    // Give it back if it has not started, else suspend it.
  Recall,  // Give it back if it has not started, else let it run.
  Kill,    // Give it back if it has not started, else end it. Final.
};

enum class Phase : std::uint8_t {
  Unset,     // The executor has not answered.
  Waiting,   // Stored by the executor, holding no slots.
  Starting,  // Holding slots, on its way through the back end.
  Running,
  Suspended,
  Ended,
  Returned,  // It never started and never will, so the origin may place the job again.
};

// Why a job ended, other than by its own choice.
enum class EndReason : std::uint8_t {
  None,
  Owner,
  Admin,
  RunLimit,
  CwdNotExist,
  StartFailed,  // The runner could not start the command; the message says why.
  Lost,         // It may have started, and no result can be found.
  Backend,      // The back end cancelled it; the message is the back end's.
  ExternalSignal,
  ForceOwner,  // `bkill -r`.
  ForceAdmin,
  RequeueOwner,
  RequeueAdmin,
  MemoryLimit,
  CpuLimit,
  Orphan,         // Its dependency can never hold, and it had -ti.
  PreExecFailed,  // The command was not started; the exit code is that of -E.
  InputFailed,    // An input was not delivered, so the command was not started.
  Data,           // A result or the output was not delivered. The exit code is the command's own.
};

// Whether a job needs its user's folders, and who chose that it leave home.
enum class Mobility : std::uint8_t {
  Unstated,  // It runs at home, or its origin is of revision 1.
  Bound,     // It runs only where its folder and its user's home are seen.
  Portable,  // It needs only what travels, and could have run at home.
  SentAway,  // It needs only what travels, and its user left home out.
};

// What the node that runs a job sees of the job's folder and its user's home.
enum class Sight : std::uint8_t {
  Untested,
  Same,
  OtherHome,  // Also for one that is missing or cannot be told. So too for the next.
  OtherFolder,
};

struct RunStart {
  std::string host;
  std::uint32_t pid = 0;
  WallTime time;
  std::string workDir;
  std::string home;
  bool scratch = false;          // workDir is a private folder, made for this run.
  std::vector<HostShare> hosts;  // From `host` on. Empty: all tasks are on `host`.
  Sight sight = Sight::Untested;
};

// What became of one FileCopy at the executor once the job had ended.
struct ReturnedFile {
  std::uint64_t bytes = 0;
  std::uint32_t mode = 0;
  std::string problem;  // Not empty: there is nothing to copy back.
};

struct RunResult {
  WallTime time;
  bool hasExitCode = false;
  std::int32_t exitCode = 0;  // 128 plus the signal, if one ended it.
  EndReason reason = EndReason::None;
  std::string message;
  Millis cpuTime{};
  std::uint64_t maxMemoryBytes = 0;
  std::uint64_t outputBytes = 0;
  std::uint64_t errorBytes = 0;
  bool delivered = false;              // The runner wrote the -o and -e files itself, or may have.
  bool scratchKept = false;            // The private folder was not empty.
  std::vector<ReturnedFile> returned;  // One for each of JobDetails::copies, or none at all.
  std::int32_t postExecCode = 0;       // The exit code of -Ep.
  WallTime keptUntil;  // How long the private folder can be fetched. Never: it cannot.
};

// What keeps a job from one cluster.
enum class Obstacle : std::uint8_t {
  None,
  Held,          // By its user.
  NoSlots,       // No room now.
  TooBig,        // No configured host fits, or the cluster cannot do what the job asks.
  Limit,         // Any limit, here or at the executor.
  RemoteOnly,    // HOSTS=none.
  NotChosen,     // Left out by -clusters.
  FwdUsers,      // The user is outside FWD_USERS.
  GroupUnknown,  // A rule names a group whose members are not known.
  NoPeer,        // SNDJOBS_TO names a cluster that has no Peer section.
  LinkDown,
  NotReceiving,  // The target has no such queue, or its RCVJOBS_FROM leaves this cluster out.
  AccountRefused,
  LaunchFailed,
  NoQueue,    // The job's queue has left the configuration.
  InTransit,  // Placed, and not yet running.
  Rewound,    // The store may have been rewound, and a peer may have run the job since.
  DiskLow,
  // These arise only at the origin.
  Dependency,
  NeverSatisfied,
  BeginTime,
  ArrayLimit,
  QueueInactive,
  Files,        // The job is not portable, and the cluster does not see its folders.
  Credentials,  // It cannot do without a variable that stays at its origin.
};

// The scheduler's answer for one job and one cluster, in words.
struct Verdict {
  std::string cluster;
  std::string queue;
  Obstacle obstacle = Obstacle::None;
  std::string reason;     // Free of figures: clients read digits in `bjobs -p` as job ids.
  std::string detail;     // The figures, if any.
  std::string source;     // `file:line` of the rule, if any.
  std::string remedy;     // What would change the answer.
  WallTime plannedStart;  // By a plan, or as the back end estimates.

  auto operator<=>(const Verdict&) const = default;
};

// A run limit under EXTENDABLE_RUNLIMIT. The job is stopped after `granted` and `grace` together.
struct Extension {
  Seconds granted{};
  Seconds grace{};
  bool last = false;  // It will not grow again.
  bool requeues = false;

  [[nodiscard]] Seconds limit() const { return granted + grace; }
};

// What an executor knows of an attempt.
struct Execution {
  Phase phase = Phase::Unset;
  std::string account;
  std::optional<RunStart> start;
  std::optional<RunResult> result;  // Present once Ended.
  std::optional<Verdict> refusal;   // Why it was Returned, unless someone asked for it back.
  bool suspendedBySystem = false;   // While Suspended: by the back end, not on a user's word.
  bool byRunWindow = false;         // With `suspendedBySystem`: by Ferry, and not by the back end.
  std::optional<Extension> extension;
  Sight declined = Sight::Untested;  // With Returned: why its runner would not start it.
};

// What an origin knows of a job's latest attempt.
struct Placement {
  AttemptKey key;
  std::string cluster;
  std::string queue;
  WallTime time;
  Execution execution;
  std::uint32_t tasks = 0;  // If above the job class's own: the most that this attempt may take.
  bool paused = false;      // Its executor has been told that the origin's RUN_WINDOW is closed.
  Mobility mobility = Mobility::Unstated;
  bool withCredentials = false;  // The peer has SEND_SECRETS = Y.
};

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
  Token request{};  // Of the request that caused it, so that a repeat does nothing.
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
  std::string folder;           // Holds `stdout` and `stderr`. Empty: nothing is kept.
  std::string problem;          // Why the -o or -e file was not written. Empty: none was asked for.
  std::string copyProblem;      // Why a file of `bsub -f` was not copied back.
  std::string leftoversFolder;  // Where the files of its private folder have come home to.
  std::string leftoversProblem;  // Why they have not, though they should have.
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

// What one run of a job used. Past a bound, one entry stands for several runs at its cluster.
struct RunUse {
  std::string cluster;
  std::string host;  // The first of its hosts.
  Millis runTime{};
  Millis slotTime{};  // The run time of all its tasks together.
  Millis cpuTime{};
  std::uint64_t maxMemoryBytes = 0;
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
  AttemptKey lastAttempt;  // The number is 0 if there has been none.
  bool adopted = false;    // Taken back in after the store lost it, without its script.
  // Present if this stands for a whole array. That is Done once every element is, and Exited, with
  // the highest exit code, once all have ended otherwise. An element has `ref.index` instead.
  std::optional<ArrayStatus> array;
  std::vector<Score> scores;  // With the verdicts, if its queue has APS_PRIORITY or FAIRSHARE.
  std::vector<RunUse> earlierRuns;  // Those before `placement`, oldest first.
};

// The pieces of an attempt that travel in chunks.
enum class Part : std::uint8_t {
  Unset,
  Output,
  Error,
  Script,
  Environment,
  Input,     // The file of `bsub -i`.
  CopyIn,    // A FileCopy on its way to the job.
  CopyBack,  // A FileCopy on its way home.
  Program,   // The file that the command names by a relative path.
  // These two have no bytes. They tell whether the origin has a folder.
  WorkFolder,    // That of -cwd.
  ResultFolder,  // The one that a FileCopy's result is written in.
  Leftovers,     // What the job left in its private folder, as an archive.
};

}  // namespace ferry
