// What both ends must agree on about a job's files: which travel, and where the job runs.
#pragma once

#include "schema/attempt.h"

namespace ferry {

// The files that must be copied from the origin before the job starts, and the folders that must
// exist there. Those are the files of -i and -f, its container's image and, for a portable job,
// also its workspace, its program and the folders that it expects.
std::vector<Piece> inputsOf(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                            Mobility mobility);

// The absolute path, as the origin sees it, of a piece that the job has.
std::string pathAtOrigin(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                         Piece piece);

// How much of that path is a pattern; see platform/files/file_set.h.
std::uint32_t patternDepthAtOrigin(const JobDetails& details, Piece piece);

// The folder at the origin that receives a copy's result, if that is a folder or a pattern's
// matches.
std::string folderForResult(const AttemptKey& key, const JobSpec& spec, const JobDetails& details,
                            std::uint32_t copy);

// The path of the file or folder that the image is, or empty if the image is only a name.
std::string imagePath(const Container& container);

// The path relative to the root of the job's workspace, if it lies inside. No link is looked at.
std::optional<std::string> pathInWorkspace(const Workspace& workspace, const std::string& path);

// True if the job has a workspace, and the folder that it asks to run in lies inside.
bool worksInWorkspace(const JobDetails& details);

// True if the run had a copy of its workspace, in which it may have changed something.
bool owesChanges(const JobDetails& details, const Execution& execution);

// True if the job may start even though its origin lacks that input, as it would have done there.
bool isOptionalInput(Piece piece, const JobDetails& details);

// The command's first word without its quotes, if that is a path and the shell expands nothing in
// it. Otherwise empty.
std::string commandPath(std::string_view command);

// The relative path of the file that is the job's command, or empty.
std::string programOf(const JobSpec& spec, const JobDetails& details);

// True if -i names the file that one of the job's own copies puts in place.
bool readsCopiedInput(const AttemptKey& key, const JobDetails& details);

// True if the copy's REMOTE is the job's own -o or -e file, so that it means the job's output.
bool namesPrinted(const FileCopy& copy, const JobDetails& details);

// True if the job's -cwd names a folder of the executor's, and none of the origin's.
bool runsInExecutorsFolder(const JobDetails& details, Mobility mobility);

// True if an absolute REMOTE is the same path as its LOCAL, or lies in the user's home folder or
// the submission folder. At a cluster with other disks, that path would name a different file, or
// lie in a folder that does not exist.
bool copiesInPlace(const JobDetails& details);

// True if the job may run only on nodes that see its folder and its user's home folder.
bool needsItsFolders(const JobClass& jobClass, Mobility mobility);

// True if -f names a file to copy back. Any other files that such a job leaves in its private
// folder stay at its executor.
bool namesResults(const JobDetails& details);

// False if the job ended before its command was started.
bool commandWasStarted(EndReason reason);

// False if the command never ran, or if the job is to run again from its unchanged inputs.
bool returnsFiles(const RunResult& result);

// True if the run left files in its private folder that must be copied back to `ID.files`.
// What it wrote in its workspace under a pattern that is left out does not count.
bool owesLeftovers(const JobDetails& details, const Execution& execution);

// `12.files` or `12.3.files`.
std::string leftoversName(JobId id, std::uint32_t index);

// True if the file waits in the attempt's folder for the origin to fetch it. If it has neither a
// mode nor a problem, the runner has already written it to its destination.
inline bool awaitsFetching(const ReturnedFile& file) {
  return file.problem.empty() && file.mode != 0;
}

}  // namespace ferry
