#include "cluster_adapter/runner/job/work_folder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cluster_adapter/runner/job/leftovers.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/spool/file_copy.h"
#include "platform/files/folder_identity.h"

namespace ferry {
namespace {

// A job may write this many levels above its working folder and still be inside its private folder.
constexpr std::ptrdiff_t kSpareLevels = 2;

// Nests the working folder deeply enough that no `..` in a copied file's path leaves the private
// folder.
std::string workDirIn(const std::string& scratch, const JobManifest& manifest) {
  const auto climbs = [](const std::string& typed) {
    const std::filesystem::path path = std::filesystem::path(typed).lexically_normal();
    return isRelativeJobPath(typed) ? std::count(path.begin(), path.end(), "..") : 0;
  };
  std::ptrdiff_t depth = std::max(kSpareLevels, climbs(programOf(manifest.spec, manifest.details)));
  for (const FileCopy& copy : manifest.details.copies) depth = std::max(depth, climbs(copy.remote));
  std::string workDir = scratch;
  for (; depth > 0; --depth) workDir = pathIn(workDir, kNestedFolder);
  return workDir;
}

// Whether the path is unique to this job and element, because it has %J and, in an array, %I.
bool isOwnName(const JobManifest& manifest, const std::string& remote) {
  const std::string typed = manifest.details.workDir + '/' + remote;
  return typed.find("%J") != std::string::npos && remote.find("..") == std::string::npos &&
         (manifest.key.index == 0 || typed.find("%I") != std::string::npos);
}

// A job needs a private folder if one of its copies could collide with another job's or replace a
// file of the user's. It also needs one if a file is appended to itself, since the job could
// overwrite the earlier contents.
bool needsPrivateFolder(const AttemptFolder& folder, const JobManifest& manifest,
                        const std::string& workDir) {
  const JobDetails& details = manifest.details;
  return std::ranges::any_of(details.copies, [&](const FileCopy& copy) {
    if (!isRelativeJobPath(copy.remote) || namesPrinted(copy, details)) return false;
    const std::string local =
        pathOnDisk(folder, manifest,
                   resolveJobFile(copy.local, manifest.key, details.submitDir, details.home));
    const std::string remote =
        pathOnDisk(folder, manifest,
                   resolveJobFile(copy.remote, manifest.key, workDir, manifest.account.home));
    if (nameSameFile(local, remote)) return copy.append;
    // A later attempt may find what an earlier one wrote.
    return !isOwnName(manifest, copy.remote) || (manifest.key.attempt.value <= 1 && exists(remote));
  });
}

// `onDisk` is where this process finds the folder.
void enterOwnFolder(const std::string& workDir, const std::string& onDisk,
                    const JobDetails& details) try {
  if (createsWorkDir(details)) makeFolders(onDisk, ACCESSPERMS);
  checked(::chdir(onDisk.c_str()), workDir);
} catch (const std::system_error& error) {
  throw StartFailure(EndReason::CwdNotExist, error.what());
}

// An origin of revision 1 expects any folder of that path to be used, if it can be entered.
bool entersAsOriginExpects(const JobManifest& manifest, const std::string& workDir) try {
  enterOwnFolder(workDir, workDir, manifest.details);
  return true;
} catch (const StartFailure&) {
  if (manifest.exitIfNoWorkDir) throw;
  return false;
}

// False if the job is to run in a private folder instead.
bool entersOwnFolder(const AttemptFolder& folder, const JobManifest& manifest,
                     const std::string& workDir) {
  const JobDetails& details = manifest.details;
  if (manifest.mobility == Mobility::Unstated &&
      (manifest.key.origin != manifest.cluster || manifest.sight != FolderVisibility::Same))
    return entersAsOriginExpects(manifest, workDir);
  const bool seen = manifest.sight == FolderVisibility::Same ||
                    (worksInWorkspace(details) && manifest.mobility >= Mobility::Portable);
  const bool inPlace = runsInExecutorsFolder(details, manifest.mobility) ||
                       (seen && !needsPrivateFolder(folder, manifest, workDir));
  // A folder that is missing ends the job even where it would not have been used.
  const bool mustExist =
      seen || (manifest.exitIfNoWorkDir && manifest.mobility == Mobility::SentAway);
  if (inPlace || (mustExist && !createsWorkDir(details)))
    enterOwnFolder(workDir, pathOnDisk(folder, manifest, workDir), details);
  return inPlace;
}

bool seesJobsFolder(const JobManifest& manifest) {
  const std::string& folder = manifest.details.survey.folder;
  // The account here may lack the right to enter it.
  return areSameFolder(identifyFolder(folder), manifest.spec.jobClass->folders->folder) &&
         ::access(folder.c_str(), X_OK) == 0;
}

}  // namespace

FolderVisibility lookAtFolders(const JobManifest& manifest) {
  if (manifest.sight != FolderVisibility::Untested || manifest.mobility == Mobility::Unstated ||
      runsInExecutorsFolder(manifest.details, manifest.mobility))
    return manifest.sight;
  if (!areSameFolder(identifyFolder(manifest.account.home), manifest.spec.jobClass->folders->home))
    return FolderVisibility::OtherHome;
  return seesJobsFolder(manifest) ? FolderVisibility::Same : FolderVisibility::OtherFolder;
}

bool seesWorkspace(const JobManifest& manifest, FolderVisibility sight) {
  return sight == FolderVisibility::Same ||
         (sight == FolderVisibility::OtherHome && worksInWorkspace(manifest.details) &&
          seesJobsFolder(manifest));
}

void enterWorkFolder(const AttemptFolder& folder, const JobManifest& manifest, RunStart& start) {
  if (entersOwnFolder(folder, manifest, start.workDir)) return;
  start.workDir = workDirIn(scratchFolder(folder, manifest.key), manifest);
  start.scratch = true;
  const UmaskScope forTheUserAlone(S_IRWXG | S_IRWXO);
  makeFolders(start.workDir, S_IRWXU);
  checked(::chdir(start.workDir.c_str()), start.workDir);
}

std::string outputDirOf(const JobManifest& manifest, const RunStart& start) {
  const JobDetails& details = manifest.details;
  if (start.scratch && (details.outputDir.empty() || manifest.sight != FolderVisibility::Same))
    return start.workDir;
  if (runsInExecutorsFolder(details, manifest.mobility) && isRelativeJobPath(details.outputDir))
    return start.workDir;
  return wantedOutputDir(manifest.key, manifest.spec, details);
}

void makeOutputDir(const AttemptFolder& folder, const JobManifest& manifest,
                   const RunStart& start) {
  if (manifest.details.outputDir.empty()) return;
  makeFolders(pathOnDisk(folder, manifest, outputDirOf(manifest, start)), ACCESSPERMS);
}

std::string scratchFolder(const AttemptFolder& folder, const AttemptKey& key) {
  return UserSpool{parentOf(folder.path())}.scratch(key);
}

bool removeIfUnused(const AttemptFolder& folder, const JobManifest& manifest) {
  const std::string scratch = scratchFolder(folder, manifest.key);
  const std::string workDir = workDirIn(scratch, manifest);
  for (std::string level = workDir; level != scratch; level = parentOf(level))
    ::rmdir(level.c_str());
  if (::rmdir(scratch.c_str()) == 0 || errno == ENOENT) return true;
  // The user is told the working folder's path, so it must exist as long as any files are left.
  std::error_code ignored;
  std::filesystem::create_directories(workDir, ignored);
  return false;
}

}  // namespace ferry
