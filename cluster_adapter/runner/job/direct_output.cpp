#include "cluster_adapter/runner/job/direct_output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool/returned_links.h"
#include "cluster_adapter/text.h"
#include "schema/bounds.h"
#include "schema/logic/file_copies.h"

namespace ferry {
namespace {

// It holds the size that the file had at the job's start, a blank, and the file's path.
std::string directNote(const AttemptFolder& folder, Part part) {
  return outputPath(folder.path(), part) + ".direct";
}

// A link or a mount point below the folder could lead to a disk that the origin does not have.
bool liesInFolder(const std::string& path, const std::string& folder) {
  const std::optional<struct stat> top = statusAt(folder);
  if (!top) return false;
  std::string real = std::filesystem::weakly_canonical(path);
  if (!real.starts_with(pathIn(std::filesystem::canonical(folder).string(), ""))) return false;
  while (!exists(real)) real = parentOf(real);
  const std::optional<struct stat> nearest = statusAt(real);
  return nearest && nearest->st_dev == top->st_dev;
}

// Unless the clusters share all files, the origin writes the report, and as the job's own user.
bool isOriginsFile(const JobManifest& manifest, const std::string& path) {
  if (!manifest.filesTravel) return true;
  const FolderSurvey& survey = manifest.details.survey;
  if (manifest.sight != FolderVisibility::Same ||
      manifest.account.name != *manifest.spec.jobClass->user)
    return false;
  return liesInFolder(path, survey.folder) ||
         (manifest.account.home == survey.home && liesInFolder(path, survey.home));
}

// A pipe or a device may never take the output, and cannot be read back.
bool isOrBecomesRegular(const std::string& path) {
  const std::optional<struct stat> status = statusAt(path);
  return !status || S_ISREG(status->st_mode);
}

}  // namespace

bool attachDirectOutput(const AttemptFolder& folder, const JobManifest& manifest,
                        const RunStart& start) {
  const JobDetails& details = manifest.details;
  // A copy of -f that names the output is made from the spool.
  const auto copiesOutput = [&](const FileCopy& copy) { return namesPrinted(copy, details); };
  if (!details.directOutput || details.interaction != Interaction::None ||
      std::ranges::any_of(details.copies, copiesOutput))
    return false;
  Placement placement{
      .key = manifest.key, .cluster = manifest.cluster, .mobility = manifest.mobility};
  placement.execution.start = start;
  const EndedRun job{manifest.spec, details, placement};
  const ReturnedLinks links(UserSpool{parentOf(folder.path())});
  const UmaskScope jobsOwn(details.umask & ACCESSPERMS);
  const std::vector<OutputPath> outputs = outputPathsOf(job);
  const auto isUsable = [&](const OutputPath& one) {
    return isOriginsFile(manifest, one.path) && isOrBecomesRegular(one.path) &&
           links.refusalOf(one.path).empty();
  };
  std::vector<Fd> files;
  try {
    if (outputs.empty() || !std::ranges::all_of(outputs, isUsable)) return false;
    for (const OutputPath& one : outputs) {
      makeFolderForOutput(job, one.path);
      files.push_back(openFile(
          one.path, O_WRONLY | O_CREAT | O_APPEND | (one.overwrite ? O_TRUNC : 0), DEFFILEMODE));
    }
  } catch (const std::system_error&) {
    return false;  // The delivery at the job's end tries again, and reports what is wrong.
  }
  for (std::size_t at = 0; at < files.size(); ++at) {
    const OutputPath& one = outputs[at];
    writeFile(directNote(folder, one.part), fmt::format("{} {}", sizeOf(files[at]), one.path),
              S_IRUSR | S_IWUSR);
    if (one.part == Part::Output) checked(::dup2(files[at].get(), STDOUT_FILENO), "dup2");
    if (one.part == Part::Error || !separatesError(details))
      checked(::dup2(files[at].get(), STDERR_FILENO), "dup2");
  }
  return true;
}

std::optional<std::string> readDirectOutput(const AttemptFolder& folder, Part part,
                                            std::uint64_t offset) {
  const Fd note = openSpooled(directNote(folder, part));
  if (!note) return std::nullopt;
  const std::string text = readAt(note, 0, 4 * bounds::kTextBytes);
  const std::string path = text.substr(text.find(' ') + 1);
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || !S_ISREG(statusOf(file).st_mode)) return "";
  return readAt(file, leadingNumber<std::uint64_t>(text) + offset, bounds::kChunkBytes);
}

}  // namespace ferry
