// One run of a job at one cluster: what is wanted of it, and what is known of it.
#pragma once

#include <optional>

#include "schema/job.h"
#include "schema/verdict.h"

namespace ferry {

// What the job's owner, or the scheduler, wants of an attempt. Asking twice changes nothing.
enum class Intent : std::uint8_t {
  Run,
  Stop,    // Return it to its origin if it has not started, or else suspend it.
  Recall,  // Return it to its origin if it has not started, or else let it run.
  Kill,    // Return it if it has not started, or else end it. No later intent undoes this.
  // Used only in a Control that carries a signal or a change of RUN_WINDOW and nothing else.
  Unchanged,
};

// How far an attempt has got. docs/internals/architecture.md has the diagram.
enum class Phase : std::uint8_t {
  Unset,     // The executor has not answered.
  Waiting,   // Stored by the executor, holding no slots.
  Starting,  // Holding slots, on its way through the back end.
  Running,
  Suspended,
  Ended,
  Returned,  // It never started and never will, so the origin may place the job again.
};

// Why a job ended, if its command did not simply exit.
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
  SwapLimit,
  ProcessLimit,
  ThreadLimit,
};

// Whether a forwarded job needs its user's folders, and whether it was Ferry or the user who chose
// that it run at a peer.
enum class Mobility : std::uint8_t {
  Unstated,  // It runs at its origin, or one of the two gateways is of 0.2.0.
  Bound,     // It may run only on nodes that see its folder and its user's home folder.
  Portable,  // It needs only the files that are copied with it, and Ferry chose the peer.
  SentAway,  // The same, but its queue or options rule its origin out.
};

// Whether the node that runs a job sees the same folders as the submitting host did: the job's
// folder and its user's home folder. A folder that is missing or cannot be identified counts as a
// different one.
enum class FolderVisibility : std::uint8_t {
  Untested,
  Same,
  OtherHome,
  OtherFolder,
};

// Where and when an attempt's command started.
struct RunStart {
  std::string host;
  std::uint32_t pid = 0;
  WallTime time;
  std::string workDir;
  std::string home;
  bool scratch = false;          // workDir is a private folder, made for this run.
  std::vector<HostShare> hosts;  // Begins with `host`. Empty: all tasks are on `host`.
  FolderVisibility sight = FolderVisibility::Untested;
  bool workspaceCopy = false;       // It has a copy of its workspace in the place of the original.
  std::vector<std::uint32_t> gpus;  // As in JobManifest.
  bool directOutput = false;        // The job writes to -o and -e itself.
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
  std::int32_t exitCode = 0;      // 128 plus the signal, if one ended it.
  std::int32_t endingSignal = 0;  // That signal, which tells `kill -9` from `exit 137`. 0: none.
  EndReason reason = EndReason::None;
  std::string message;
  Millis cpuTime{};
  std::uint64_t maxMemoryBytes = 0;
  std::uint64_t averageMemoryBytes = 0;  // 0: not known.
  std::uint64_t outputBytes = 0;
  std::uint64_t errorBytes = 0;
  bool delivered = false;              // The runner wrote, or may have written, -o and -e.
  bool scratchKept = false;            // The private folder was not empty.
  std::vector<ReturnedFile> returned;  // One for each of JobDetails::copies, or none at all.
  std::int32_t postExecCode = 0;       // The exit code of -Ep.
  WallTime keptUntil;  // Until when the private folder can be fetched. Zero: it cannot.
  bool workspaceUnchanged = false;  // The runner found that its copy has nothing to send back.
};

// A run limit under EXTENDABLE_RUNLIMIT. The job is stopped after `granted` and `grace` together.
struct Extension {
  Seconds granted{};
  Seconds grace{};
  bool last = false;  // The limit will not be extended again.
  // The executor's rule has REQUEUE, which asks that a job killed at this limit run again.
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
  bool suspendedBySystem = false;   // With Suspended: no user asked for the suspension.
  bool byRunWindow = false;         // With `suspendedBySystem`: by Ferry, and not by the back end.
  std::optional<Extension> extension;
  FolderVisibility declined =
      FolderVisibility::Untested;  // With Returned: the folder that its runner did not see.
  bool slowInputs = false;         // With Waiting: its inputs have been on their way for some time.
};

// What an origin knows of a job's latest attempt.
struct Placement {
  AttemptKey key;
  std::string cluster;
  std::string queue;
  WallTime time;
  Execution execution;
  std::uint32_t tasks = 0;  // If above JobClass::tasks: the most tasks that this attempt may take.
  bool paused = false;      // Its executor has been told that the origin's RUN_WINDOW is closed.
  Mobility mobility = Mobility::Unstated;
  bool withCredentials = false;  // The peer has SEND_SECRETS = Y.
};

// The kinds of file that travel between two gateways in chunks.
enum class Part : std::uint8_t {
  Unset,
  Output,
  Error,
  Script,
  Environment,
  Input,     // The file of `bsub -i`.
  CopyIn,    // A FileCopy on its way to the job.
  CopyBack,  // A FileCopy on its way back to the origin.
  Program,   // The file that the command names by a relative path.
  // The next two carry no bytes. Reading one only asks whether the origin has that folder.
  WorkFolder,    // The folder of -cwd.
  ResultFolder,  // The folder in which the job writes a FileCopy's result.
  Leftovers,     // What the job left in its private folder, as an archive.
  Workspace,
  Changes,  // What the job changed in its copy of the workspace.
  Image,    // The file or folder that its container is made from.
  // It carries no bytes, and asks whether a FileCopy's result is itself a folder at the origin.
  ResultAsFolder,
};

// One of an attempt's files that travel in chunks.
struct Piece {
  Part part = Part::Unset;
  std::uint32_t copy = 0;  // For a part of a FileCopy: its index in JobDetails::copies.

  [[nodiscard]] bool isFolder() const {
    return part == Part::WorkFolder || part == Part::ResultFolder || part == Part::ResultAsFolder;
  }
  // True if the executor keeps its copy for the next job.
  [[nodiscard]] bool isWorkingCopy() const {
    return part == Part::Workspace || part == Part::Image;
  }
  [[nodiscard]] bool isInput() const {
    return part == Part::Input || part == Part::CopyIn || part == Part::Program || isFolder() ||
           isWorkingCopy();
  }
  // True for the user's own files, and false for the job's output, script and environment.
  [[nodiscard]] bool isUserFile() const {
    return isInput() || part == Part::CopyBack || part == Part::Leftovers || part == Part::Changes;
  }
  bool operator==(const Piece&) const = default;
};

}  // namespace ferry
