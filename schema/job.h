// The types that describe a job as it was submitted. Strings are bytes, not text in any encoding.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "platform/files/folder_identity.h"
#include "schema/resources.h"
#include "schema/run_setup.h"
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

// Names one placement of one job. It is unique in the whole federation, and is never reused.
struct AttemptKey {
  std::string origin;
  Epoch epoch;
  JobId id;
  std::uint32_t index = 0;  // The array element; 0 outside arrays.
  AttemptNumber attempt;

  // The job's name at a peer that runs it, such as `12@east`.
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
  // It has since been deleted, or taken out of a group, so it must not stand in for a lookup.
  bool outdated = false;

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
  System,  // Replaces the computed value, and ranks above every job that has a computed one.
};

// `bmod -aps`.
struct ApsOverride {
  ApsKind kind = ApsKind::None;
  std::int64_t thousandths = 0;

  auto operator<=>(const ApsOverride&) const = default;
};

// The variables of a job's environment that look like credentials, and that -env did not name.
struct Credentials {
  std::vector<std::string> names;  // Sorted. Only the first few, if there are very many.
  std::string used;                // One that the job's commands or script mention, or empty.

  auto operator<=>(const Credentials&) const = default;
};

// The runner of 0.2.0 does not check that it sees the same folders as the origin. These say in
// which kinds of working folder the job gives the right result without that check.
struct SafeUnchecked {
  bool inSharedFolder = false;
  bool inPrivateFolder = false;

  auto operator<=>(const SafeUnchecked&) const = default;
};

// Everything about a job that its placement depends on. Jobs of equal classes share one bucket of
// the backlog, so the scheduler judges them once.
struct JobClass {
  CopyOnWrite<std::string> user;
  CopyOnWrite<std::string> queue;
  CopyOnWrite<std::string> project;
  CopyOnWrite<std::string> userGroup;
  std::uint32_t tasks = 0;
  std::uint32_t maxTasks = 0;  // If above `tasks`: the most tasks that it takes if slots are free.
  CopyOnWrite<std::vector<ClusterChoice>> clusters;  // Empty: any that the queue allows.
  CopyOnWrite<std::string> application;
  // Further abilities that its cluster must have; see abilities.h.
  CopyOnWrite<std::vector<std::string>> needs;
  CopyOnWrite<std::string> jobGroup;  // -g, such as `/a/b`.
  CopyOnWrite<ApsOverride> aps;
  CopyOnWrite<std::string> reservation;  // -U, always as `id@cluster`.
  CopyOnWrite<JobFolders> folders;
  CopyOnWrite<Credentials> credentials;
  // The small members take the place of the padding at the end of these two.
  [[no_unique_address]] Requirement requirement;
  std::uint32_t priority = 0;  // -sp. 0: the default.
  [[no_unique_address]] RunLimits limits;
  bool copiesFiles = false;
  SafeUnchecked safeUnchecked;
  bool copiesInPlace = false;  // See copiesInPlace() in logic/file_copies.h.
  bool inWorkspace = false;
  bool portable = false;  // As in Submit.

  auto operator<=>(const JobClass&) const = default;
};

// Names a script or an environment, which the store keeps apart from the job.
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

// A gateway's revision tells its peers what it can do, and 0.2.0 has 1. Below kFolderRevision, a
// gateway does not compare folders, withhold credentials, or return the files that a job left in a
// private folder.
inline constexpr std::uint16_t kFolderRevision = 2;
// Below this revision, a gateway does not know Cause, and exchanges verdicts as finished words.
inline constexpr std::uint16_t kCauseRevision = 2;
// Below this revision, a gateway does not know HostDigest.
inline constexpr std::uint16_t kDigestRevision = 2;
// Below this revision, a gateway counts all frames of a session in one lane.
inline constexpr std::uint16_t kLaneRevision = 2;
// Below this revision, a gateway has no cache, and a job holds its slots while its inputs travel.
inline constexpr std::uint16_t kCacheRevision = 2;
// Below this revision, a gateway does not know UseReport.
inline constexpr std::uint16_t kUseRevision = 2;
inline constexpr std::uint16_t kRevision = kFolderRevision;

// The part of a submission that stays in memory.
struct JobSpec {
  NeverNull<JobClass> jobClass;
  Token token{};
  std::string name;
  CopyOnWrite<std::string> fromHost;
  WallTime submitted;
  Seconds runLimit{};              // 0: none. The job class has it too.
  CopyOnWrite<ContentRef> script;  // None: JobDetails::command is the whole script.
  CopyOnWrite<ContentRef> environment;
  // If the job class names credentials: the environment without them.
  CopyOnWrite<ContentRef> screenedEnvironment;
  bool named = false;       // False: the name is the command's text, which other users may not see.
  bool rerunnable = false;  // If it is lost, it runs again.
  std::uint16_t revision = 0;  // The kRevision of the gateway that accepted the job.
  bool fromSlurm = false;      // JobDetails has `slurm`.
  bool tasksFromZero = false;  // As in SlurmRequest.

  // The job's script and environments, which the store keeps under their hashes.
  [[nodiscard]] std::array<ContentRef, 3> contents() const {
    return {script, environment, screenedEnvironment};
  }
};

// One `bsub -f`. Paths are as typed; see job_paths.h.
struct FileCopy {
  std::string local;    // At the origin, relative to the submission folder.
  std::string remote;   // At the executor, relative to the job's working folder.
  bool before = false;  // It is copied to the job.
  bool after = false;   // It is copied back.
  bool append = false;  // With `after`.

  bool operator==(const FileCopy&) const = default;
};

struct OutputFile {
  std::string path;  // As typed; see job_paths.h. Empty: not asked for.
  bool overwrite = false;

  bool operator==(const OutputFile&) const = default;
};

// `bsub -Q`: the exit codes on which a job is requeued.
struct RequeueRule {
  bool all = false;                     // Every code except 0 and those in `codes`.
  std::vector<std::int32_t> codes;      // Sorted.
  std::vector<std::int32_t> elsewhere;  // The codes in EXCLUDE(), sorted.

  bool operator==(const RequeueRule&) const = default;
};

struct MailOptions {
  std::string address;         // -u. Empty: the job's user.
  bool atStart = false;        // -B.
  bool atEnd = false;          // -N.
  bool ifExited = false;       // -Ne.
  bool withoutReport = false;  // LSB_JOB_REPORT_MAIL=N: no mail is sent when the job ends.

  bool operator==(const MailOptions&) const = default;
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
  std::uint64_t number = 0;  // Counts from 0, with no gaps. A repeat has no effect.
  std::string typed;         // At most kInputEventBytes.
  bool endsInput = false;
  WindowSize window;
};

enum class ContainerRuntime : std::uint8_t { None, Apptainer, Podman };

// This is set for a job that has a copy of its workspace, which its cluster's gateway cannot see.
inline constexpr std::string_view kWorkspaceCopyVariable = "FERRY_WORKSPACE_COPY";

// In the configuration, this image stands for the one that the submitter's variable names.
inline constexpr std::string_view kChosenImage = "$LSB_CONTAINER_IMAGE";

// The CONTAINER of a queue or an application.
struct Container {
  ContainerRuntime runtime = ContainerRuntime::None;
  std::string image;  // An absolute path, or a name that the runtime knows.
  std::vector<std::string> options;

  [[nodiscard]] bool isSet() const { return runtime != ContainerRuntime::None; }
  bool operator==(const Container&) const = default;
};

// What a job from `sbatch` or `srun` has beyond LSF's terms, in which each of its CPUs is a task.
struct SlurmRequest {
  std::uint32_t tasks = 0;        // 0: not stated, so there is one on each host.
  std::uint32_t cpusPerTask = 0;  // 0: not stated, so there is one.
  // It is an array that has a task 0. Since no index is 0, each is one more than its task's id.
  bool tasksFromZero = false;
  std::string comment;
  // `NAME=value` entries that repeat an option to the job, such as `SLURM_GPUS_PER_NODE=2`.
  std::vector<std::string> variables;
  std::string scriptPath;  // Absolute, for display. Empty: the script was not read from a file.
  std::vector<std::string> scriptArguments;

  bool operator==(const SlurmRequest&) const = default;
};

// The part of a submission that stays on disk until it is needed.
struct JobDetails {
  std::string command;    // For display; a script's lines are joined by ';' and cut to kTextBytes.
  std::string submitDir;  // Absolute.
  std::string workDir;    // -cwd as typed, or empty.
  std::string home;       // The user's home folder at the origin.
  std::string input;
  OutputFile output;
  OutputFile error;
  // The two files are written while the job runs, if its node sees them.
  bool directOutput = false;
  std::string outputDir;  // -outdir as typed, or empty.
  std::uint32_t umask = 0;
  std::vector<std::string> unusedOptions;
  std::string requestedResources;  // The -R options as typed, for display; cut to kTextBytes.
  std::vector<FileCopy> copies;
  // Empty unless the job is an array. The gateway sorts the ranges, and lowers each `last` to the
  // last index that the range really has.
  std::vector<IndexRange> indexes;
  std::uint32_t arrayLimit = 0;  // The `%` of -J. 0: none.
  std::string dependency;        // -w as typed, for display.
  bool killsOrphan = false;      // -ti.
  WallTime begin;                // -b.
  std::string preExec;           // -E.
  std::string postExec;          // -Ep.
  std::string loginShell;        // -L.
  RequeueRule requeue;
  MailOptions mail;
  Interaction interaction = Interaction::None;
  WindowSize window;  // With a terminal: its initial size.
  RunSetup setup;     // The gateway fills it in.
  FolderSurvey survey;
  // Credentials that -env names, which may therefore travel.
  std::vector<std::string> namedVariables;
  // Credentials that are mentioned in a file that the command names, such as `train.py`.
  std::vector<std::string> programVariables;
  Workspace workspace;
  bool copiesFolders = false;  // The submitting command found a folder among the inputs of -f.
  std::string chosenImage;     // The submitter's LSB_CONTAINER_IMAGE.
  Container container;         // The gateway fills it in.
  std::optional<SlurmRequest> slurm;

  bool operator==(const JobDetails&) const = default;
};

}  // namespace ferry
