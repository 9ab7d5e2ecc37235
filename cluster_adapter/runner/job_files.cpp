#include "cluster_adapter/runner/job_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/runner/file_copy.h"
#include "cluster_adapter/runner/leftovers.h"
#include "cluster_adapter/runner/spooled_file.h"

namespace ferry {
namespace {

constexpr std::string_view kPlacedNote = ".placed";    // The state that the job was given.
constexpr std::string_view kProblemNote = ".problem";  // Why there is nothing to copy back.

// Empty if there is no such folder.
std::string realFolder(const std::string& folder) {
  std::error_code unknown;
  return std::filesystem::canonical(folder, unknown);
}

std::string standardInput(const AttemptFolder& folder, const RunSheet& sheet,
                          const RunStart& start) {
  const JobDetails& details = sheet.details;
  if (details.input.empty()) return std::string(kNullDevice);
  if (const SpooledFile sent(folder.path(), {Part::Input}); sent.whole()) return sent.path();
  const std::string workDir = readsCopiedInput(sheet.key, details)
                                  ? start.workDir
                                  : wantedWorkDir(sheet.key, sheet.spec, details);
  return resolveJobFile(details.input, sheet.key, workDir, sheet.account.home);
}

}  // namespace

std::string placeInputs(const AttemptFolder& folder, const RunSheet& sheet, const RunStart& start) {
  for (const Piece& piece : inputsOf(sheet.key, sheet.spec, sheet.details, sheet.mobility)) {
    if (piece.part == Part::CopyIn) JobFile(folder, sheet, start, piece.copy).place();
  }
  return standardInput(folder, sheet, start);
}

std::string workDirIn(const std::string& scratch, const JobDetails& details) {
  std::ptrdiff_t depth = 0;
  for (const FileCopy& copy : details.copies) {
    if (copy.remote.starts_with("~/")) continue;
    const std::filesystem::path path = std::filesystem::path(copy.remote).lexically_normal();
    depth = std::max(depth, std::count(path.begin(), path.end(), ".."));
  }
  std::string workDir = scratch;
  for (; depth > 0; --depth) workDir = pathIn(workDir, kNestedFolder);
  return workDir;
}

bool removeIfUnused(const std::string& scratch, const JobDetails& details) {
  const std::string workDir = workDirIn(scratch, details);
  for (std::string folder = workDir; folder != scratch; folder = parentOf(folder)) {
    ::rmdir(folder.c_str());
  }
  if (::rmdir(scratch.c_str()) == 0 || errno == ENOENT) return true;
  // The user is told of the working folder, and finds the rest from there.
  std::error_code ignored;
  std::filesystem::create_directories(workDir, ignored);
  return false;
}

JobFile::JobFile(const AttemptFolder& folder, const RunSheet& sheet, const RunStart& start,
                 std::uint32_t copy)
    : folder_(folder),
      sheet_(sheet),
      start_(start),
      index_(copy),
      copy_(sheet.details.copies.at(copy)),
      local_(pathAtOrigin(sheet.key, sheet.spec, sheet.details, {Part::CopyIn, copy})),
      remote_(resolveJobFile(copy_.remote, sheet.key, start.workDir, sheet.account.home)) {}

void JobFile::place() const try {
  const std::string target = placeAtExecutor();
  if (!copy_.remote.starts_with('/')) makeFolders(parentOf(target), ACCESSPERMS);
  sheet_.filesTravel ? placeFromSpool(target) : placeDirectly(target);
  makeNote(noteOf(Part::CopyIn, kPlacedNote), std::to_string(stateAt(target)));
} catch (const std::exception& error) {
  throw std::runtime_error(fmt::format("the input file {} could not be copied to {}: {}", local_,
                                       remote_, causeOf(error)));
}

void JobFile::placeFromSpool(const std::string& target) const {
  const SpooledFile sent(folder_.path(), {Part::CopyIn, index_});
  const std::optional<FileFacts> original = sent.whole();
  if (!original) throw std::runtime_error("it has not arrived");
  // The two clusters may share this file without SHARED_FS saying so.
  if (!isOriginal(target, *original)) {
    requireReplaceable(target);
    const Fd source = openSource(sent.path());
    ::fchmod(source.get(), original->mode & ACCESSPERMS);
    if (std::rename(sent.path().c_str(), target.c_str()) == 0) return;
    replaceFile(source, target, draftOf(target, sheet_.key, {Part::CopyIn, index_}), original->mode,
                [] {});
  }
  ::unlink(sent.path().c_str());
}

void JobFile::placeDirectly(const std::string& target) const {
  const Fd source = openSource(local_);
  std::error_code noTarget;
  if (std::filesystem::equivalent(local_, target, noTarget)) return;
  replaceFile(source, target, draftOf(target, sheet_.key, {Part::CopyIn, index_}),
              statusOf(source).st_mode, [] {});
}

void JobFile::sendBack(const Heartbeat& heartbeat) const try {
  const SpooledFile gathered(folder_.path(), {Part::CopyBack, index_});
  if (gathered.whole() || isWrittenBack(gathered.path())) return;
  const std::string printed = printedFile();
  const std::string workDir = wantedWorkDir(sheet_.key, sheet_.spec, sheet_.details);
  const auto getsOutput = [&](Part part) {
    return namesOutput(part, local_, workDir, sheet_.details.home);
  };
  // That file is written anyway, with the job's report.
  if (!printed.empty() && (getsOutput(Part::Output) || getsOutput(Part::Error))) {
    return noteWrittenBack(gathered.path());
  }
  const std::string source = printed.empty() ? placeAtExecutor() : printed;
  if (sheet_.filesTravel || !writesDirectly(source, heartbeat)) gather(source, heartbeat);
} catch (const std::exception& error) {
  makeNote(noteOf(Part::CopyBack, kProblemNote), causeOf(error));
}

// If this fails the origin tries, and keeps the file if it fails too.
bool JobFile::writesDirectly(const std::string& source, const Heartbeat& heartbeat) const try {
  const Piece piece{Part::CopyBack, index_};
  Homecoming file{.source = openSource(source),
                  .target = targetOf(local_, remote_),
                  .append = copy_.append,
                  .notes = SpooledFile(folder_.path(), piece).path()};
  if (readIfUnsized(file.source)) return false;  // An append must know its size.
  file.facts = factsToReturn(file.source, source);
  file.draft = draftOf(file.target, sheet_.key, piece);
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
  const SpooledFile gathered(folder_.path(), {Part::CopyBack, index_});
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
  if (!printedFile().empty()) facts.mode = DEFFILEMODE & ~sheet_.details.umask;
  return facts;
}

ReturnedFile JobFile::outcome() const {
  const SpooledFile gathered(folder_.path(), {Part::CopyBack, index_});
  if (!copy_.after || isWrittenBack(gathered.path())) return {};
  if (const std::optional<FileFacts> original = gathered.whole()) {
    return {.bytes = original->bytes, .mode = S_IFREG | original->mode};
  }
  return {.problem = readNote(noteOf(Part::CopyBack, kProblemNote))
                         .value_or("the file system did not answer")};
}

void JobFile::tidy() const {
  const std::string path = placeAtExecutor();
  if (copy_.before) ::unlink(draftOf(path, sheet_.key, {Part::CopyIn, index_}).c_str());
  const bool untouched =
      readNote(noteOf(Part::CopyIn, kPlacedNote)) == std::to_string(stateAt(path));
  const SpooledFile gathered(folder_.path(), {Part::CopyBack, index_});
  const bool sentBack =
      printedFile().empty() && (gathered.whole() || isWrittenBack(gathered.path()));
  if (!(untouched || sentBack) || !isInScratch(path)) return;
  std::string folder = realFolder(parentOf(path));
  ::unlink(path.c_str());
  // The other copies' paths lead through the working folder.
  const std::string workDir = realFolder(start_.workDir) + '/';
  while (isInScratch(folder) && !workDir.starts_with(folder + '/') &&
         ::rmdir(folder.c_str()) == 0) {
    folder = parentOf(folder);
  }
}

std::string JobFile::placeAtExecutor() const {
  return copy_.before ? targetOf(remote_, local_) : remote_;
}

// LSF leaves -o and -e files at the executor, so scripts fetch them with -f. Here they are in the
// spool folder.
std::string JobFile::printedFile() const {
  for (const Part part : {Part::Output, Part::Error}) {
    if (namesOutput(part, remote_, start_.workDir, sheet_.account.home))
      return outputPath(folder_.path(), part);
  }
  return "";
}

bool JobFile::namesOutput(Part part, const std::string& path, const std::string& workDir,
                          const std::string& home) const {
  const JobDetails& details = sheet_.details;
  const std::string& typed = (part == Part::Output ? details.output : details.error).path;
  return !typed.empty() && typed != kNullDevice &&
         resolveJobFile(typed, sheet_.key, workDir, home) == path;
}

bool JobFile::isInScratch(const std::string& path) const {
  std::error_code unknown;
  if (!start_.scratch || std::filesystem::is_symlink(path, unknown)) return false;
  const std::string scratch = realFolder(scratchFolder(folder_, sheet_.key));
  return !scratch.empty() && (realFolder(parentOf(path)) + '/').starts_with(scratch + '/');
}

std::string JobFile::noteOf(Part part, std::string_view what) const {
  return SpooledFile(folder_.path(), {part, index_}).path() + std::string(what);
}

}  // namespace ferry
