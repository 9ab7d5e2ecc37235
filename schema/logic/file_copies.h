// What both ends must agree on about a job's files: which travel, and where the job runs.
#pragma once

#include "schema/attempt.h"

namespace ferry {

// What a job needs from its origin before it starts. Only a portable job needs more than its -i.
std::vector<Piece> inputsOf(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                            Mobility mobility);

// The absolute path, as the origin sees it, of a piece that the job has.
std::string pathAtOrigin(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                         Piece piece);

// True if the job starts without that input when its origin lacks it, as it would have at home.
bool isOptionalInput(Piece piece, const JobDetails& details);

// The command's first word without its quotes, if that is a path and the shell expands nothing in
// it. Otherwise empty.
std::string commandPath(std::string_view command);

// The relative path of the file that is the job's command, or empty.
std::string programOf(const JobSpec& spec, const JobDetails& details);

// True if -i names the file that one of the job's own copies puts in place.
bool readsCopiedInput(const AttemptKey& key, const JobDetails& details);

// True if the copy's REMOTE is the job's own -o or -e, which stands for what the job printed.
bool namesPrinted(const FileCopy& copy, const JobDetails& details);

// True if the job's -cwd names a folder of the executor's, and none of the origin's.
bool runsInExecutorsFolder(const JobDetails& details, Mobility mobility);

// True if an absolute REMOTE is its own LOCAL, or lies in the user's home or the submission folder.
// On another disk that path would be another file of the user's, or in no folder at all.
bool copiesInPlace(const JobDetails& details);

// True if the job may run only where its folder and its user's home are seen.
bool needsItsFolders(const JobClass& jobClass, Mobility mobility);

// True if the job names a file to bring back, so that its leftovers stay at its executor.
bool namesResults(const JobDetails& details);

// False if the command was not reached.
bool commandWasStarted(EndReason reason);

// False if the command never ran, or if the job is to run again from its unchanged inputs.
bool returnsFiles(const RunResult& result);

// True if the run left files in its private folder that belong in `ID.files`.
bool owesLeftovers(const JobDetails& details, const RunResult& result);

// `12.files` or `12.3.files`.
std::string leftoversName(JobId id, std::uint32_t index);

// True if the file is in the attempt's folder for the origin to fetch. One that has neither a mode
// nor a problem was put in its place by the runner.
inline bool awaitsFetching(const ReturnedFile& file) {
  return file.problem.empty() && file.mode != 0;
}

}  // namespace ferry
