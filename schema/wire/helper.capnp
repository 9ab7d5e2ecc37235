# The encoding of the structs in helper.h, which documents them.
# Only append: never change the number or the type of a field or an enumerant.
@0xcc94311ba1d60491;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("ferry::wire");
using JobFile = import "job.capnp";
using OrdersFile = import "orders.capnp";
using RecordsFile = import "records.capnp";

struct Assignment {
  manifest @0 :OrdersFile.JobManifest;
  script @1 :Data;
  environment @2 :Data;
  patience @3 :Int64;  # milliseconds
  spoolFloorBytes @4 :UInt64;
}

struct RunStatus {
  start @0 :JobFile.RunStart;
  suspended @1 :Bool;
  result @2 :JobFile.RunResult;
}

struct RunRequest {
  intent @0 :JobFile.Intent;
  killedBy @1 :JobFile.EndReason;
  signals @2 :List(Int32);
  runLimit @3 :Int64;  # seconds
}

struct HelperSetup {
  account @0 :JobFile.Account;
  spoolDir @1 :Data;
  spoolFloorBytes @2 :UInt64;
}

struct ReadSpool {
  watch @0 :Bool;
}

struct TakeClaim {}

struct Conclude {
  process @0 :Data;
}

struct StartRunner {
  program @0 :Data;
}

struct WakeRunner {
  process @0 :Data;
}

struct ReadOutput {
  kept @0 :Bool;
  part @1 :JobFile.Part;
  offset @2 :UInt64;
}

struct StageChunk {
  part @0 :JobFile.Part;
  offset @1 :UInt64;
  bytes @2 :Data;
}

struct DeliverKept {
  run @0 :OrdersFile.EndedRun;
  script @1 :Data;
}

struct RemoveFolder {
  kind @0 :RecordsFile.CleanupKind;
}

struct ListAttempts {
  after @0 :Data;
}

struct ReadManifest {}

struct Piece {
  part @0 :JobFile.Part;
  copy @1 :UInt32;
}

struct FileFacts {
  bytes @0 :UInt64;
  mode @1 :UInt32;
  version @2 :UInt64;
}

struct ReadInput {
  path @0 :Data;
  offset @1 :UInt64;
  folder @2 :Bool;
}

struct ReadGathered {
  copy @0 :UInt32;
  offset @1 :UInt64;
}

struct StageFile {
  piece @0 :Piece;
  file @1 :FileFacts;
  offset @2 :UInt64;
  bytes @3 :Data;
}

struct ReturnFile {
  copy @0 :UInt32;
  path @1 :Data;
  sourceName @2 :Data;
  append @3 :Bool;
  makesFolders @4 :Bool;
  umask @5 :UInt32;
}

struct HelperRequest {
  key @0 :JobFile.AttemptKey;
  union {
    readSpool @1 :ReadSpool;
    assignment @2 :Assignment;
    takeClaim @3 :TakeClaim;
    runRequest @4 :RunRequest;
    conclude @5 :Conclude;
    startRunner @6 :StartRunner;
    wakeRunner @7 :WakeRunner;
    readOutput @8 :ReadOutput;
    stageChunk @9 :StageChunk;
    deliverKept @10 :DeliverKept;
    removeFolder @11 :RemoveFolder;
    listAttempts @12 :ListAttempts;
    readManifest @13 :ReadManifest;
    readInput @14 :ReadInput;
    readGathered @15 :ReadGathered;
    stageFile @16 :StageFile;
    returnFile @17 :ReturnFile;
    inputEvent @18 :JobFile.InputEvent;
    readLeftovers @19 :ReadLeftovers;
    returnLeftovers @20 :ReturnLeftovers;
    surveyFolders @21 :SurveyFolders;
  }
}

struct HelperReply {
  working @0 :Bool;
  problem @1 :Data;
  spool @2 :OrdersFile.SpoolState;
  status @3 :RunStatus;
  concluding @4 :Bool;
  process @5 :Data;
  watch @6 :Int32;
  bytes @7 :Data;
  file @8 :FileFacts;
  missing @9 :Bool;
  arrived @10 :UInt64;
  declined @11 :JobFile.Sight;
  survey @12 :JobFile.FolderSurvey;
}

struct CommandCall {
  account @0 :JobFile.Account;
  words @1 :List(Data);
  environment @2 :List(Data);
}

struct ReadLeftovers {
  offset @0 :UInt64;
}

struct ReturnLeftovers {
  path @0 :Data;
  umask @1 :UInt32;
}

struct SurveyFolders {
  submitDir @0 :Data;
  workDir @1 :Data;
  home @2 :Data;
}
