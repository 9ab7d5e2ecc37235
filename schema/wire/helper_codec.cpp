// Pairs the fields of helper.h with those of helper.capnp.
#include "schema/helper.h"
#include "schema/wire/helper.capnp.h"
#include "schema/wire/orders_fields.h"

namespace ferry::codec {

FERRY_STRUCT(Assignment)
  FERRY_FIELD(manifest, Manifest)
  FERRY_FIELD(script, Script)
  FERRY_FIELD(environment, Environment)
  FERRY_FIELD(patience, Patience)
  FERRY_FIELD(spoolFloorBytes, SpoolFloorBytes)
FERRY_END

FERRY_STRUCT(RunStatus)
  FERRY_FIELD(start, Start)
  FERRY_FIELD(suspended, Suspended)
  FERRY_MAYBE(result, Result)
FERRY_END

FERRY_STRUCT(RunRequest)
  FERRY_FIELD(intent, Intent)
  FERRY_FIELD(killedBy, KilledBy)
  FERRY_FIELD(signals, Signals)
  FERRY_FIELD(runLimit, RunLimit)
FERRY_END

FERRY_STRUCT(HelperSetup)
  FERRY_FIELD(account, Account)
  FERRY_FIELD(spoolDir, SpoolDir)
  FERRY_FIELD(spoolFloorBytes, SpoolFloorBytes)
FERRY_END

FERRY_STRUCT(CommandCall)
  FERRY_FIELD(account, Account)
  FERRY_FIELD(words, Words)
  FERRY_FIELD(environment, Environment)
FERRY_END

FERRY_STRUCT(ReadSpool)
  FERRY_FIELD(watch, Watch)
FERRY_END

FERRY_STRUCT(TakeClaim)
FERRY_END

FERRY_STRUCT(Conclude)
  FERRY_FIELD(process, Process)
FERRY_END

FERRY_STRUCT(StartRunner)
  FERRY_FIELD(program, Program)
FERRY_END

FERRY_STRUCT(WakeRunner)
  FERRY_FIELD(process, Process)
FERRY_END

FERRY_STRUCT(ReadOutput)
  FERRY_FIELD(kept, Kept)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(offset, Offset)
FERRY_END

FERRY_STRUCT(StageChunk)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(offset, Offset)
  FERRY_FIELD(bytes, Bytes)
FERRY_END

FERRY_STRUCT(DeliverKept)
  FERRY_FIELD(run, Run)
  FERRY_FIELD(script, Script)
FERRY_END

FERRY_STRUCT(RemoveFolder)
  FERRY_FIELD(kind, Kind)
FERRY_END

FERRY_STRUCT(ListAttempts)
  FERRY_FIELD(after, After)
FERRY_END

FERRY_STRUCT(ReadManifest)
FERRY_END

FERRY_STRUCT(Piece)
  FERRY_FIELD(part, Part)
  FERRY_FIELD(copy, Copy)
FERRY_END

FERRY_STRUCT(FileFacts)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(mode, Mode)
  FERRY_FIELD(version, Version)
FERRY_END

FERRY_STRUCT(ReadInput)
  FERRY_FIELD(path, Path)
  FERRY_FIELD(offset, Offset)
  FERRY_FIELD(folder, Folder)
FERRY_END

FERRY_STRUCT(ReadGathered)
  FERRY_FIELD(copy, Copy)
  FERRY_FIELD(offset, Offset)
FERRY_END

FERRY_STRUCT(StageFile)
  FERRY_FIELD(piece, Piece)
  FERRY_FIELD(file, File)
  FERRY_FIELD(offset, Offset)
  FERRY_FIELD(bytes, Bytes)
FERRY_END

FERRY_STRUCT(ReturnFile)
  FERRY_FIELD(copy, Copy)
  FERRY_FIELD(path, Path)
  FERRY_FIELD(sourceName, SourceName)
  FERRY_FIELD(append, Append)
  FERRY_FIELD(makesFolders, MakesFolders)
  FERRY_FIELD(umask, Umask)
FERRY_END

FERRY_STRUCT(ReadLeftovers)
  FERRY_FIELD(offset, Offset)
FERRY_END

FERRY_STRUCT(ReturnLeftovers)
  FERRY_FIELD(path, Path)
  FERRY_FIELD(umask, Umask)
FERRY_END

FERRY_STRUCT(SurveyFolders)
  FERRY_FIELD(submitDir, SubmitDir)
  FERRY_FIELD(workDir, WorkDir)
  FERRY_FIELD(home, Home)
FERRY_END

FERRY_STRUCT(HelperRequest)
  FERRY_FIELD(key, Key)
  FERRY_CASE(ReadSpool)
  FERRY_CASE(Assignment)
  FERRY_CASE(TakeClaim)
  FERRY_CASE(RunRequest)
  FERRY_CASE(Conclude)
  FERRY_CASE(StartRunner)
  FERRY_CASE(WakeRunner)
  FERRY_CASE(ReadOutput)
  FERRY_CASE(StageChunk)
  FERRY_CASE(DeliverKept)
  FERRY_CASE(RemoveFolder)
  FERRY_CASE(ListAttempts)
  FERRY_CASE(ReadManifest)
  FERRY_CASE(ReadInput)
  FERRY_CASE(ReadGathered)
  FERRY_CASE(StageFile)
  FERRY_CASE(ReturnFile)
  FERRY_CASE(InputEvent)
  FERRY_CASE(ReadLeftovers)
  FERRY_CASE(ReturnLeftovers)
  FERRY_CASE(SurveyFolders)
  FERRY_NO_OTHER_CASE
FERRY_END

FERRY_STRUCT(HelperReply)
  FERRY_FIELD(working, Working)
  FERRY_FIELD(problem, Problem)
  FERRY_FIELD(spool, Spool)
  FERRY_MAYBE(status, Status)
  FERRY_FIELD(concluding, Concluding)
  FERRY_FIELD(process, Process)
  FERRY_FIELD(watch, Watch)
  FERRY_FIELD(bytes, Bytes)
  FERRY_FIELD(file, File)
  FERRY_FIELD(missing, Missing)
  FERRY_FIELD(arrived, Arrived)
  FERRY_FIELD(declined, Declined)
  FERRY_FIELD(survey, Survey)
FERRY_END

}  // namespace ferry::codec

namespace ferry {

FERRY_MESSAGE(Assignment)
FERRY_MESSAGE(JobManifest)
FERRY_MESSAGE(RunStatus)
FERRY_MESSAGE(RunRequest)
FERRY_MESSAGE(InputEvent)
FERRY_MESSAGE(HelperSetup)
FERRY_MESSAGE(CommandCall)
FERRY_MESSAGE(HelperRequest)
FERRY_MESSAGE(HelperReply)

}  // namespace ferry
