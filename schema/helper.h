// The files of the spool, and the messages between a gateway and its helpers, which are the
// processes that do its file work as each user. A user can forge anything that a helper says or
// that a spool folder holds, so the gateway must not trust either.
#pragma once

#include <variant>

#include "schema/cache.h"
#include "schema/logic/file_copies.h"
#include "schema/orders.h"
#include "schema/records.h"

namespace ferry {

// The contents of the spool file `sheet`, which tells the runner what to run. As a request, it
// makes the attempt's folder with that file in it.
struct Assignment {
  JobManifest manifest;
  std::string script;  // Empty: the manifest's command is the whole script.
  std::string environment;
  Millis patience{};                  // How long work on a file may make no progress.
  std::uint64_t spoolFloorBytes = 0;  // What a job that writes much must leave free in the spool.
  std::string gatewayPath;  // The gateway's PATH, on which container runtimes are sought too.
};

// The spool files `status`, `ended` and `result`, which the runner writes.
struct RunStatus {
  RunStart start;
  bool suspended = false;
  std::optional<RunResult> result;
};

// The contents of the spool file `request`, which the runner reads. As a request to a helper, it
// adds to that file.
struct RunRequest {
  Intent intent = Intent::Run;
  EndReason killedBy = EndReason::None;
  std::vector<std::int32_t> signals;  // Only ever appended to, so each is sent once.
  Seconds runLimit{};  // Replaces the manifest's run limit if it is higher. It never shrinks.
};

// A helper's first message. It has no reply.
struct HelperSetup {
  Account account;
  std::string spoolDir;
  std::uint64_t spoolFloorBytes = 0;  // As in Assignment.
};

// One of a back end's commands, to be run as a user.
struct CommandCall {
  Account account;                       // No name: as the gateway's own user.
  std::vector<std::string> words;        // The first is the program.
  std::vector<std::string> environment;  // All of it, as `NAME=value`.
};

// A program that is to replace a process of a job. It passes through a file to reach the inside of
// a container, since every user can read a process's arguments.
struct JobCommand {
  std::string program;  // A name with no slash is looked up on the PATH of `environment`.
  std::vector<std::string> words;
  std::vector<std::string> environment;
  std::string workDir;
};

struct ReadSpool {
  bool watch = false;  // First add the folder to the gateway's inotify descriptor.
};

struct TakeClaim {};

// Finishes the work of a runner that has died. It ends the job's processes on this machine and, if
// the command had already ended, writes the result.
struct Conclude {
  std::string process;  // The runner.
};

struct StartRunner {
  std::string program;  // Empty: the helper's own.
};

struct WakeRunner {
  std::string process;
};

// Reads a chunk of an attempt's output. With `kept`, it reads the *kept copy*, which is the folder
// in the origin's spool that an ended attempt's output and results are copied to.
struct ReadOutput {
  bool kept = false;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
};

// Writes a chunk of an attempt's output into the kept copy.
struct StageChunk {
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  std::string bytes;
};

// Writes the job's -o and -e files from the kept copy.
struct DeliverKept {
  EndedRun run;
  std::string script;
};

struct RemoveFolder {
  CleanupKind kind = CleanupKind::Unset;
};

// Lists the spool a page at a time. The reply's bytes are the first folder names after `after` that
// may belong to attempts of the key's origin, sorted and each ended by a '/'. An empty reply means
// that there are no more.
struct ListAttempts {
  std::string after;
};

// The reply's bytes are the attempt's JobManifest, or empty if it has none.
struct ReadManifest {};

// The sizes of file that are worth sending by content. With an upper bound, so is every folder and
// pattern.
struct ListedSizes {
  std::uint64_t from = 0;
  std::uint64_t upTo = 0;
};

// At the origin: a chunk of a file that a job needs. The reply has its bytes and the file's facts.
struct ReadInput {
  std::string path;
  std::uint64_t offset = 0;
  bool folder = false;             // The path must be a folder, which reads as an empty file.
  std::uint32_t patternDepth = 0;  // See platform/files/file_set.h.
  ListedSizes listed;
};

// At the executor: a chunk of a result that the runner has put into the attempt's folder.
struct ReadGathered {
  std::uint32_t copy = 0;
  std::uint64_t offset = 0;
  ListedSizes listed;
};

// Writes the next chunk of an input into the attempt's folder, or of a result into the kept copy.
// The reply's `arrived` says how many bytes are there. After the first chunk that includes what an
// interrupted transfer had written, so the caller can resume from there.
struct StageFile {
  Piece piece;
  FileFacts file;
  std::uint64_t offset = 0;
  std::string bytes;
};

// At the origin: writes a result from the kept copy to the user's file. A repeat has no effect.
struct ReturnFile {
  std::uint32_t copy = 0;
  std::string path;
  std::string sourceName;  // Names the file if `path` is a folder.
  bool append = false;
  bool makesFolders = false;
  std::uint32_t umask = 0;  // For the folders that are made.
  std::string folder;  // What the result is copied into, if it is a folder or a pattern's matches.
  std::uint32_t patternDepth = 0;  // Of `sourceName`.
};

// At the executor: a chunk of the archive of the attempt's private folder, and its facts.
struct ReadLeftovers {
  std::uint64_t offset = 0;
};

// At the origin: unpacks that archive from the kept copy into a new folder. A repeat has no effect.
struct ReturnLeftovers {
  std::string path;
  std::uint32_t umask = 0;
};

// At the origin: identifies a job's folders, if the command that submitted it did not. The reply
// has the survey.
struct SurveyFolders {
  std::string submitDir;
  std::string workDir;  // -cwd as typed.
  std::string home;
};

// Reads what these running attempts use. The request's own key is the first of them.
struct ReadUses {
  std::vector<AttemptKey> keys;
};

// A helper takes one request at a time.
struct HelperRequest {
  AttemptKey key;
  std::variant<ReadSpool, Assignment, TakeClaim, RunRequest, Conclude, StartRunner, WakeRunner,
               ReadOutput, StageChunk, DeliverKept, RemoveFolder, ListAttempts, ReadManifest,
               ReadInput, ReadGathered, StageFile, ReturnFile, InputEvent, ReadLeftovers,
               ReturnLeftovers, SurveyFolders, CacheRequest, ReadUses>
      body;
};

template <class... Kinds>
bool isOneOf(const HelperRequest& request) {
  return (std::holds_alternative<Kinds>(request.body) || ...);
}

struct HelperReply {
  bool working = false;  // This is not the reply yet, only a sign that long work makes progress.
  std::string problem;
  SpoolState spool = SpoolState::Unknown;
  std::optional<RunStatus> status;
  bool concluding = false;  // The job has ended, and its runner has not yet given the result.
  std::string process;      // The runner that holds the claim, or that was started.
  std::int32_t watch = 0;   // The folder's inotify watch, if positive.
  std::string bytes;
  FileFacts file;  // With a problem, S_IFDIR means that a tree was merged, and the text says all.
  bool missing = false;  // With a problem: there is no such file to copy.
  std::uint64_t arrived = 0;
  // With Revoked: a runner took the claim and declined the job. This says which folder it missed.
  FolderVisibility declined = FolderVisibility::Untested;
  Cause declinedFor = Cause::Unlisted;  // In place of `declined`: what else the node lacks.
  FolderSurvey survey;
  CacheReply cache;
  std::vector<AttemptUse> uses;
};

}  // namespace ferry
