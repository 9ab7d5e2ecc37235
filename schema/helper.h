// The files of the spool, and the messages between a gateway and the helper processes that do its
// file work as each user. A user can forge all that a helper says and a spool folder holds.
#pragma once

#include <variant>

#include "schema/logic/file_copies.h"
#include "schema/orders.h"
#include "schema/records.h"

namespace ferry {

// The spool file `sheet`, and the request that makes an attempt's folder with that file in it.
struct Assignment {
  JobManifest manifest;
  std::string script;  // Empty: the manifest's command is the whole script.
  std::string environment;
  Millis patience{};                  // How long work on a file may stand still.
  std::uint64_t spoolFloorBytes = 0;  // What a job that writes much must leave free in the spool.
};

// The spool files `status`, `ended` and `result`, which the runner writes.
struct RunStatus {
  RunStart start;
  bool suspended = false;
  std::optional<RunResult> result;
};

// The spool file `request`, which the runner reads, and the request that adds to it.
struct RunRequest {
  Intent intent = Intent::Run;
  EndReason killedBy = EndReason::None;
  std::vector<std::int32_t> signals;  // Only ever appended to, so each is sent once.
  Seconds runLimit{};  // If above the manifest's, it takes its place. It only ever grows.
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

struct ReadSpool {
  bool watch = false;  // First add the folder to the gateway's inotify descriptor.
};

struct TakeClaim {};

// Does what is left of the work of a runner that has died: ends its job's processes on this
// machine, and gives the result if the job had ended.
struct Conclude {
  std::string process;  // The runner.
};

struct StartRunner {
  std::string program;  // Empty: the helper's own.
};

struct WakeRunner {
  std::string process;
};

struct ReadOutput {
  bool kept = false;
  Part part = Part::Unset;
  std::uint64_t offset = 0;
};

struct StageChunk {
  Part part = Part::Unset;
  std::uint64_t offset = 0;
  std::string bytes;
};

struct DeliverKept {
  EndedRun run;
  std::string script;
};

struct RemoveFolder {
  CleanupKind kind = CleanupKind::Unset;
};

// The reply's bytes are the first names after `after` that may be attempts of the key's origin, in
// order and each ended by a '/'. None means that there are no more.
struct ListAttempts {
  std::string after;
};

// The reply's bytes are the attempt's JobManifest, or empty if it has none.
struct ReadManifest {};

// What is known of the original of a user's file.
struct FileFacts {
  std::uint64_t bytes = 0;
  std::uint32_t mode = 0;
  std::uint64_t version = 0;  // Differs once the file has been changed or replaced.

  bool operator==(const FileFacts&) const = default;
};

// At the origin: a chunk of a file that a job needs. The reply has its bytes and the file's facts.
struct ReadInput {
  std::string path;
  std::uint64_t offset = 0;
  bool folder = false;  // The path must be a folder, which reads as an empty file.
};

// At the executor: the same for a file that the runner has gathered.
struct ReadGathered {
  std::uint32_t copy = 0;
  std::uint64_t offset = 0;
};

// Writes the next chunk of an input into the attempt's folder, or of a result into the kept copy.
// The reply says how much has `arrived`, which after the first chunk counts earlier transfers.
struct StageFile {
  Piece piece;
  FileFacts file;
  std::uint64_t offset = 0;
  std::string bytes;
};

// At the origin: gives a result in the kept copy to the user's file, once.
struct ReturnFile {
  std::uint32_t copy = 0;
  std::string path;
  std::string sourceName;  // Names the file if `path` is a folder.
  bool append = false;
  bool makesFolders = false;
  std::uint32_t umask = 0;  // For those.
};

// At the executor: a chunk of the archive of the attempt's private folder, and its facts.
struct ReadLeftovers {
  std::uint64_t offset = 0;
};

// At the origin: unpacks that archive from the kept copy into a new folder, once.
struct ReturnLeftovers {
  std::string path;
  std::uint32_t umask = 0;
};

// At the origin, for a job whose command did not look at its folders. The reply has the survey.
struct SurveyFolders {
  std::string submitDir;
  std::string workDir;  // -cwd as typed.
  std::string home;
};

// A helper takes one request at a time.
struct HelperRequest {
  AttemptKey key;
  std::variant<ReadSpool, Assignment, TakeClaim, RunRequest, Conclude, StartRunner, WakeRunner,
               ReadOutput, StageChunk, DeliverKept, RemoveFolder, ListAttempts, ReadManifest,
               ReadInput, ReadGathered, StageFile, ReturnFile, InputEvent, ReadLeftovers,
               ReturnLeftovers, SurveyFolders>
      body;
};

template <class... Kinds>
bool isOneOf(const HelperRequest& request) {
  return (std::holds_alternative<Kinds>(request.body) || ...);
}

struct HelperReply {
  bool working = false;  // Not the reply yet, but a sign that long work is moving.
  std::string problem;
  SpoolState spool = SpoolState::Unknown;
  std::optional<RunStatus> status;
  bool concluding = false;  // The job has ended, and its runner has not yet given the result.
  std::string process;      // The runner that holds the claim, or that was started.
  std::int32_t watch = 0;   // The folder's inotify watch, if positive.
  std::string bytes;
  FileFacts file;
  bool missing = false;  // With a problem: there is no such file to copy.
  std::uint64_t arrived = 0;
  Sight declined = Sight::Untested;  // With Revoked: a runner took the claim, to start nothing.
  FolderSurvey survey;
};

}  // namespace ferry
