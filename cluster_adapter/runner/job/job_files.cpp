#include "cluster_adapter/runner/job/job_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fcntl.h>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cluster_adapter/runner/job/remote_locks.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/spool/file_copy.h"
#include "cluster_adapter/spool/spooled_file.h"
#include "platform/files/workspace.h"

namespace ferry {
namespace {

constexpr std::string_view kPlacedNote = ".placed";    // The state that the job was given.
constexpr std::string_view kProblemNote = ".problem";  // Why there is nothing to copy back.
constexpr std::string_view kEarlierNote = ".earlier";  // The state of a file that was there before.

// Empty if there is no such folder.
std::string realFolder(const std::string& folder) {
  std::error_code unknown;
  return std::filesystem::canonical(folder, unknown);
}

// Whether the origin has an input, or a result's folder, that the job can do without.
bool originHas(const AttemptFolder& folder, const JobManifest& manifest, Piece piece) {
  if (manifest.filesTravel) return SpooledFile(folder.path(), piece).whole().has_value();
  std::error_code unknown;
  const std::string path = pathAtOrigin(manifest.key, manifest.spec, manifest.details, piece);
  if (piece.isFolder()) return std::filesystem::is_directory(path, unknown);
  return std::filesystem::is_regular_file(path, unknown) ||
         (piece.part == Part::CopyIn && JobTree(folder, manifest, piece.copy, path).hasInput());
}

FileCopy copyOf(const JobManifest& manifest, Piece piece) {
  if (piece.part != Part::Program) return manifest.details.copies.at(piece.copy);
  const std::string program = programOf(manifest.spec, manifest.details);
  return {.local = program, .remote = program, .before = true};
}

}  // namespace

void placeInputs(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start) {
  const auto fileOf = [&](Part part, std::uint32_t copy) {
    return JobFile(folder, manifest, start, {part, copy});
  };
  for (std::uint32_t copy = 0; copy < manifest.details.copies.size(); ++copy)
    fileOf(Part::CopyIn, copy).noteEarlierFile();
  // Only a job in a private folder needs its program and its results' folders to be supplied.
  const Mobility mobility = start.scratch ? Mobility::Portable : Mobility::Bound;
  for (const Piece& piece : inputsOf(manifest.key, manifest.spec, manifest.details, mobility)) {
    if (piece.part == Part::ResultFolder && originHas(folder, manifest, piece))
      fileOf(Part::CopyIn, piece.copy).makeResultFolder();
    if (piece.part == Part::ResultAsFolder && originHas(folder, manifest, piece))
      fileOf(Part::CopyIn, piece.copy).makeResult();
    if (piece.part != Part::CopyIn && piece.part != Part::Program) continue;
    const bool optional = isOptionalInput(piece, manifest.details);
    if (optional && !originHas(folder, manifest, piece)) continue;
    fileOf(piece.part, piece.copy).place();
    // A result file that was copied in must not be mistaken later for one that the job wrote.
    if (optional && piece.part == Part::CopyIn) fileOf(piece.part, piece.copy).noteEarlierFile();
  }
}

std::string standardInput(const AttemptFolder& folder, const JobManifest& manifest,
                          const RunStart& start) {
  const JobDetails& details = manifest.details;
  if (details.input.empty()) return std::string(kNullDevice);
  if (const SpooledFile sent(folder.path(), {Part::Input}); sent.whole()) return sent.path();
  std::string here =
      resolveJobFile(details.input, manifest.key, start.workDir, manifest.account.home);
  if (readsCopiedInput(manifest.key, details)) return pathOnDisk(folder, manifest, here);
  std::string atOrigin = pathAtOrigin(manifest.key, manifest.spec, details, {Part::Input});
  if (!manifest.filesTravel && exists(atOrigin)) return atOrigin;
  // The origin has no such file, and one of that name on another disk is not what the user meant.
  if (manifest.mobility == Mobility::Portable && manifest.sight != FolderVisibility::Same &&
      !isRelativeJobPath(details.input) && !here.starts_with("/dev/")) {
    throw StartFailure(EndReason::InputFailed, atOrigin + ": No such file or directory");
  }
  return pathOnDisk(folder, manifest, here);
}

void tidyFiles(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start) {
  if (start.scratch && !programOf(manifest.spec, manifest.details).empty())
    JobFile(folder, manifest, start, {Part::Program}).tidy();
  for (std::uint32_t copy = 0; copy < manifest.details.copies.size(); ++copy)
    JobFile(folder, manifest, start, {Part::CopyIn, copy}).tidy();
}

JobFile::JobFile(const AttemptFolder& folder, const JobManifest& manifest, const RunStart& start,
                 Piece piece)
    : folder_(folder),
      manifest_(manifest),
      start_(start),
      in_(piece),
      back_{Part::CopyBack, piece.copy},
      copy_(copyOf(manifest, piece)),
      local_(pathAtOrigin(manifest.key, manifest.spec, manifest.details, piece)),
      // The shell does not expand %J, so the program's path is taken as it is.
      remote_(piece.part == Part::Program ? pathIn(start.workDir, copy_.remote)
                                          : resolveJobFile(copy_.remote, manifest.key,
                                                           start.workDir, manifest.account.home)),
      onDisk_(pathOnDisk(folder, manifest, remote_)) {}

std::optional<JobTree> JobFile::asTree() const {
  if (in_.part == Part::Program) return std::nullopt;
  return JobTree(folder_, manifest_, in_.copy, onDisk_);
}

void JobFile::noteEarlierFile() const {
  if (const std::uint64_t state = stateAt(placeAtExecutor()); state != 0)
    makeNote(noteOf(in_, kEarlierNote), std::to_string(state));
  const std::optional<JobTree> tree = asTree();
  if (!tree) return;
  if (tree->hasInput() && exists(tree->inputHere())) makeNote(noteOf(in_, kEarlierNote), "folder");
  if (!isExecutorsOwn() && !isSameTree(tree->resultAtOrigin(), tree->resultHere()))
    tree->noteEarlierResult();
}

void JobFile::place() const try {
  if (const std::optional<JobTree> tree = asTree(); tree && tree->hasInput())
    return placeTree(*tree);
  if (isCarriedByWorkspace()) return;
  const std::string target = placeAtExecutor();
  if (!copy_.remote.starts_with('/')) makeFolders(parentOf(target), ACCESSPERMS);
  const bool meetsOthers = copy_.remote != copy_.local && !isRelativeJobPath(copy_.remote);
  const Fd turn = meetsOthers || runsInExecutorsFolder(manifest_.details, manifest_.mobility)
                      ? lockForPlacing(folder_, target)
                      : Fd();
  manifest_.filesTravel ? placeFromSpool(target) : placeDirectly(target);
  makeNote(noteOf(in_, kPlacedNote), contentStateAt(target));
} catch (const std::exception& error) {
  throw StartFailure(EndReason::InputFailed,
                     fmt::format("the input file {} could not be copied to {}: {}", local_, remote_,
                                 causeOf(error)));
}

void JobFile::placeTree(const JobTree& tree) const {
  if (isSameTree(tree.inputAtOrigin(), tree.inputHere())) return;
  const Fd turn = start_.scratch && isRelativeJobPath(copy_.remote)
                      ? Fd()
                      : lockForPlacing(folder_, tree.inputHere());
  tree.place(std::bind_front(&JobFile::mayReplace, this));
  tree.noteEarlierResult();
  if (isInScratch(pathIn(tree.inputHere(), "any")) || isRemovable(tree.inputHere()))
    tree.notePlaced();
}

void JobFile::makeResultFolder() const {
  makeFolders(FileSet(onDisk_, std::max(patternDepthOf(copy_.remote), 1U)).top(), ACCESSPERMS);
}

void JobFile::makeResult() const { makeFolders(onDisk_, ACCESSPERMS); }

// If the user chose this cluster and REMOTE has the same name as LOCAL, the file here is taken to
// be an older copy of LOCAL, and may be replaced.
bool JobFile::mayReplace(const std::string& target, const Fd& source) const {
  requireReplaceable(target);
  const bool renews = copy_.remote == copy_.local && manifest_.mobility != Mobility::Portable;
  if (renews || isInScratch(target) || !exists(target)) return true;
  if (haveSameContents(source, openSource(target))) return false;
  throw std::runtime_error(
      "another file has that name, and is not replaced; give REMOTE a relative name, or one with "
      "%J");
}

void JobFile::placeFromSpool(const std::string& target) const {
  const SpooledFile sent(folder_.path(), in_);
  const std::optional<FileFacts> original = sent.whole();
  if (!original) throw std::runtime_error("it has not arrived");
  const Fd source = openSource(sent.path());
  // The two clusters may share this file without SHARED_FS saying so.
  const bool shared = isLocalItself(target) || isOriginal(target, *original);
  if (!shared && mayReplace(target, source)) {
    ::fchmod(source.get(), original->mode & ACCESSPERMS);
    if (std::rename(sent.path().c_str(), target.c_str()) == 0) return;
    replaceFile(source, target, draftOf(target, manifest_.key, in_), original->mode, [] {});
  }
  ::unlink(sent.path().c_str());
}

void JobFile::placeDirectly(const std::string& target) const {
  const Fd source = openSource(local_);
  std::error_code noTarget;
  if (std::filesystem::equivalent(local_, target, noTarget) || !mayReplace(target, source)) return;
  replaceFile(source, target, draftOf(target, manifest_.key, in_), statusOf(source).st_mode, [] {});
}

// Throws if the file is unchanged since before the job, so that it is not mistaken for a result.
// Two kinds may be unchanged: a file that is also an input, and a file at the executor that the
// user sent the job there to fetch under another name.
void JobFile::requireWritten(const std::string& source) const {
  const bool alsoInput = std::ranges::any_of(manifest_.details.copies, [&](const FileCopy& other) {
    return other.before && other.remote == copy_.remote;
  });
  if (!alsoInput && !isExecutorsOwn() &&
      readNote(noteOf(in_, kEarlierNote)) == std::to_string(stateAt(source)))
    throw std::runtime_error("the job did not write it; the file there is older");
}

bool JobFile::isExecutorsOwn() const {
  return manifest_.mobility == Mobility::SentAway && manifest_.sight != FolderVisibility::Same &&
         copy_.remote != copy_.local;
}

void JobFile::sendTreeBack(const JobTree& tree, const Heartbeat& heartbeat) const {
  if (!isSameTree(tree.resultAtOrigin(), tree.resultHere()))
    return tree.gather(isInScratch(pathIn(tree.resultHere(), "any")), heartbeat);
  tree.requireMatch();
  noteWrittenBack(SpooledFile(folder_.path(), back_).path());
}

void JobFile::sendBack(const Heartbeat& heartbeat) const try {
  const SpooledFile gathered(folder_.path(), back_);
  if (gathered.whole() || isWrittenBack(gathered.path())) return;
  const std::string printed = printedFile();
  const std::string workDir = wantedWorkDir(manifest_.key, manifest_.spec, manifest_.details);
  const auto getsOutput = [&](Part part) {
    return namesOutput(part, local_, workDir, manifest_.details.home);
  };
  // The -o or -e file is delivered anyway, with the job's report, so it needs no copy.
  if (!printed.empty() && (getsOutput(Part::Output) || getsOutput(Part::Error))) {
    return noteWrittenBack(gathered.path());
  }
  if (const std::optional<JobTree> tree = asTree(); printed.empty() && tree && tree->hasResult())
    return sendTreeBack(*tree, heartbeat);
  const std::string source = printed.empty() ? placeAtExecutor() : printed;
  if (printed.empty()) {
    requireWritten(source);
  } else {
    // The spool has no file for a stream on which the job printed nothing.
    openFile(printed, O_RDONLY | O_CREAT | O_NONBLOCK, S_IRUSR | S_IWUSR);
  }
  if (isLocalItself(source) || (printed.empty() && isCarriedByWorkspace())) {
    openSource(source);
    return noteWrittenBack(gathered.path());
  }
  if (manifest_.filesTravel || !writesDirectly(source, heartbeat)) gather(source, heartbeat);
} catch (const std::exception& error) {
  makeNote(noteOf(back_, kProblemNote), causeOf(error));
}

// If this fails, the file goes through the spool to the origin, which keeps it if it cannot write
// it either.
bool JobFile::writesDirectly(const std::string& source, const Heartbeat& heartbeat) const try {
  WriteBack file{.source = openSource(source),
                 .target = targetOf(local_, remote_),
                 .append = copy_.append,
                 .notes = SpooledFile(folder_.path(), back_).path()};
  if (readIfUnsized(file.source)) return false;  // An append must know its size.
  file.facts = factsToReturn(file.source, source);
  file.draft = draftOf(file.target, manifest_.key, back_);
  std::error_code noTarget;
  if (std::filesystem::equivalent(source, file.target, noTarget)) {
    noteWrittenBack(file.notes);
  } else {
    writeBack(std::move(file), heartbeat);
  }
  return true;
} catch (const std::exception&) {
  return false;
}

// A file outside the job's own scratch folder may change before it is fetched, so it is copied.
void JobFile::gather(const std::string& source, const Heartbeat& heartbeat) const {
  const SpooledFile gathered(folder_.path(), back_);
  const Fd file = openSource(source);
  FileFacts original = factsToReturn(file, source);
  ::unlink(gathered.path().c_str());
  if (isInScratch(source) && ::link(source.c_str(), gathered.path().c_str()) == 0) {
    syncInSteps(file, heartbeat);
  } else {
    replaceFile(file, gathered.path(), gathered.path() + ".new", S_IRUSR | S_IWUSR, heartbeat);
    original.bytes = sizeOf(openSpooled(gathered.path()));
  }
  gathered.noteWhole(original);
}

// What the job printed is private in the spool, and its copy gets the mode that -o would.
FileFacts JobFile::factsToReturn(const Fd& file, const std::string& source) const {
  FileFacts facts = factsOf(file, source);
  if (!printedFile().empty()) facts.mode = DEFFILEMODE & ~manifest_.details.umask;
  return facts;
}

ReturnedFile JobFile::outcome() const {
  const SpooledFile gathered(folder_.path(), back_);
  if (!copy_.after || isWrittenBack(gathered.path())) return {};
  if (const std::optional<FileFacts> original = gathered.whole()) {
    return {.bytes = original->bytes,
            .mode = S_ISDIR(original->mode) ? original->mode : S_IFREG | original->mode};
  }
  return {.problem =
              readNote(noteOf(back_, kProblemNote)).value_or("the file system did not answer")};
}

void JobFile::tidyTree(const JobTree& tree) const {
  tree.removePlaced();
  if (SpooledFile(folder_.path(), back_).whole() && isInScratch(pathIn(tree.resultHere(), "any")))
    tree.removeResult();
  for (const std::string& folder : {tree.inputHere(), tree.resultHere()})
    removeEmptyFolders(realFolder(folder));
  if (!start_.scratch && tree.hasInput() && isRemovable(tree.inputHere()))
    ::rmdir(tree.inputHere().c_str());
}

void JobFile::tidy() const {
  if (const std::optional<JobTree> tree = asTree();
      tree && (tree->hasInput() || (copy_.after && tree->hasResult())))
    return tidyTree(*tree);
  if (isCarriedByWorkspace()) return;
  const std::string path = placeAtExecutor();
  if (copy_.before) ::unlink(draftOf(path, manifest_.key, in_).c_str());
  const bool untouched = readNote(noteOf(in_, kPlacedNote)) == contentStateAt(path);
  const SpooledFile gathered(folder_.path(), back_);
  const bool sentBack =
      copy_.after && printedFile().empty() && (gathered.whole() || isWrittenBack(gathered.path()));
  if (!(untouched || sentBack) || !isRemovable(path)) return;
  std::string folder = realFolder(parentOf(path));
  ::unlink(path.c_str());
  removeEmptyFolders(std::move(folder));
}

// The working folder and those above it stay, since the other copies' paths need them.
void JobFile::removeEmptyFolders(std::string folder) const {
  const std::string workDir = realFolder(start_.workDir) + '/';
  while (isInScratch(folder) && !workDir.starts_with(folder + '/') &&
         ::rmdir(folder.c_str()) == 0) {
    folder = parentOf(folder);
  }
}

// Whether the folder lies in one that this node is known to share with the origin.
bool JobFile::isShared(const std::string& folder) const {
  const FolderSurvey& survey = manifest_.details.survey;
  const std::string inner = realFolder(folder) + '/';
  const auto isIn = [&](const std::string& seen) {
    const std::string real = realFolder(seen);
    return !real.empty() && inner.starts_with(real + '/');
  };
  if (!manifest_.workspaceCopy && isIn(manifest_.details.workspace.root)) return true;
  return manifest_.sight == FolderVisibility::Same && (isIn(survey.folder) || isIn(survey.home));
}

// Whether `path` is the file LOCAL itself. That is certain only in a shared folder.
bool JobFile::isLocalItself(const std::string& path) const {
  return isShared(parentOf(targetOf(path, local_))) && nameSameFile(local_, path);
}

bool JobFile::isSameTree(const std::string& atOrigin, const std::string& here) const {
  std::error_code unknown;
  return (!manifest_.filesTravel || isShared(here)) &&
         std::filesystem::equivalent(atOrigin, here, unknown);
}

bool JobFile::isInCopy(const std::string& path) const {
  return manifest_.workspaceCopy && path.starts_with(workspaceCopyIn(folder_).tree() + '/');
}

// Whether REMOTE is LOCAL's own place in the job's copy of its workspace, and travels with that.
bool JobFile::isCarriedByWorkspace() const {
  if (!isInCopy(onDisk_) || !nameSameFile(pathOnDisk(folder_, manifest_, local_), onDisk_))
    return false;
  const std::string tree = workspaceCopyIn(folder_).tree();
  const IgnorePatterns patterns(exists(pathIn(tree, kWorkspaceMarker)) ? readWorkspacePatterns(tree)
                                                                       : "");
  return !patterns.leavesOutOrAbove(onDisk_.substr(tree.size() + 1), false);
}

// Outside a private folder, a file may be removed only if this run created it and it is not LOCAL
// itself.
bool JobFile::isRemovable(const std::string& path) const {
  if (isInScratch(path)) return true;
  if (exists(noteOf(in_, kEarlierNote)) || nameSameFile(local_, path)) return false;
  if (isInCopy(path)) return true;
  if (isRelativeJobPath(copy_.remote) &&
      !runsInExecutorsFolder(manifest_.details, manifest_.mobility))
    return !start_.scratch && manifest_.sight == FolderVisibility::Same;
  return copy_.after && copy_.remote != copy_.local;
}

std::string JobFile::placeAtExecutor() const {
  return copy_.before ? targetOf(onDisk_, local_) : onDisk_;
}

// If REMOTE names the job's -o or -e file, returns the spool's file that holds that output. Scripts
// fetch those files with -f, because LSF leaves them at the executor.
std::string JobFile::printedFile() const {
  for (const Part part : {Part::Output, Part::Error}) {
    if (namesOutput(part, remote_, start_.workDir, manifest_.account.home))
      return outputPath(folder_.path(), part);
  }
  return "";
}

bool JobFile::namesOutput(Part part, const std::string& path, const std::string& workDir,
                          const std::string& home) const {
  const JobDetails& details = manifest_.details;
  const std::string& typed = (part == Part::Output ? details.output : details.error).path;
  return !typed.empty() && typed != kNullDevice &&
         resolveJobFile(typed, manifest_.key, workDir, home) == path;
}

bool JobFile::isInScratch(const std::string& path) const {
  std::error_code unknown;
  if (!start_.scratch || std::filesystem::is_symlink(path, unknown)) return false;
  const std::string scratch = realFolder(scratchFolder(folder_, manifest_.key));
  return !scratch.empty() && (realFolder(parentOf(path)) + '/').starts_with(scratch + '/');
}

std::string JobFile::noteOf(Piece piece, std::string_view what) const {
  return SpooledFile(folder_.path(), piece).path() + std::string(what);
}

}  // namespace ferry
