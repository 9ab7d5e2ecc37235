// One run of a job at one cluster: what is wanted of it, and what is known of it.
#pragma once

#include <optional>

#include "schema/job.h"
#include "schema/verdict.h"

namespace ferry {

// What the job's owner, or the scheduler, wants of an attempt. Asking twice changes nothing.
enum class Intent : std::uint8_t {
  Run,
  Stop,    // Give it back if it has not started, else suspend it.
  Recall,  // Give it back if it has not started, else let it run.
  Kill,    // Give it back if it has not started, else end it. Final.
  // Only in a Control that brings a signal or a change of RUN_WINDOW, and asks for nothing else.
  Unchanged,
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

// One of an attempt's files that travel in chunks.
struct Piece {
  Part part = Part::Unset;
  std::uint32_t copy = 0;  // For a part of a FileCopy: its place in JobDetails::copies.

  [[nodiscard]] bool isFolder() const {
    return part == Part::WorkFolder || part == Part::ResultFolder;
  }
  [[nodiscard]] bool isInput() const {
    return part == Part::Input || part == Part::CopyIn || part == Part::Program || isFolder();
  }
  // A file of the user's, and not what the job printed or was submitted with.
  [[nodiscard]] bool isUserFile() const {
    return isInput() || part == Part::CopyBack || part == Part::Leftovers;
  }
  bool operator==(const Piece&) const = default;
};

}  // namespace ferry
