#include "cluster_adapter/runner/job/direct_output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "cluster_adapter/output/delivery.h"
#include "cluster_adapter/runner/command.h"
#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool/returned_links.h"

namespace ferry {
namespace {

std::string directEndNote(const AttemptFolder& folder, Part part) {
  return outputPath(folder.path(), part) + ".direct-end";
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

// A pipe or a device could make the runner wait for ever.
bool isOrBecomesRegular(const std::string& path) {
  const std::optional<struct stat> status = statusAt(path);
  return !status || S_ISREG(status->st_mode);
}

}  // namespace

DirectOutput::DirectOutput(const AttemptFolder& folder, const JobManifest& manifest)
    : folder_(folder) {
  const JobDetails& details = manifest.details;
  if (!details.directOutput || details.interaction != Interaction::None) return;
  Placement placement{
      .key = manifest.key, .cluster = manifest.cluster, .mobility = manifest.mobility};
  placement.execution.start = plannedStart(manifest, 0);
  const EndedRun job{manifest.spec, details, placement};
  const ReturnedLinks links(UserSpool{parentOf(folder.path())});
  const UmaskScope jobsOwn(details.umask & ACCESSPERMS);
  try {
    const std::vector<OutputPath> outputs = outputPathsOf(job);
    const auto isUsable = [&](const OutputPath& one) {
      return isOriginsFile(manifest, one.path) && isOrBecomesRegular(one.path) &&
             links.refusalOf(one.path).empty();
    };
    if (!std::ranges::all_of(outputs, isUsable)) return;
    for (const OutputPath& one : outputs) {
      makeFolderForOutput(job, one.path);
      files_[one.part].fd = openFile(
          one.path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | (one.overwrite ? O_TRUNC : 0),
          DEFFILEMODE);
    }
  } catch (const std::system_error&) {
    files_.clear();  // The delivery at the job's end tries again, and reports what is wrong.
  }
}

void DirectOutput::write(Part part, std::string_view bytes) {
  const auto found = files_.find(part);
  if (found == files_.end()) return;
  File& file = found->second;
  while (file.fd && !bytes.empty()) {
    const ssize_t count = ::write(file.fd.get(), bytes.data(), bytes.size());
    if (count <= 0) {
      file.fd = Fd();
      return noteEndOfDirectOutput(folder_, part, file.writtenBytes);
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
    file.writtenBytes += static_cast<std::uint64_t>(count);
  }
}

// A failure does not say which bytes are missing, so all of them are delivered again.
void DirectOutput::sync() {
  for (const auto& [part, file] : files_) {
    if (file.fd && ::fsync(file.fd.get()) != 0 && errno != EINVAL)
      noteEndOfDirectOutput(folder_, part, 0);
  }
}

void noteEndOfDirectOutput(const AttemptFolder& folder, Part part, std::uint64_t writtenBytes) {
  makeNote(directEndNote(folder, part), std::to_string(writtenBytes));
}

std::uint64_t unwrittenBytesOf(const AttemptFolder& folder, Part part, std::uint64_t bytes) {
  const std::optional<std::string> written = readNote(directEndNote(folder, part));
  if (!written) return 0;
  return bytes - std::min<std::uint64_t>(bytes, std::strtoull(written->c_str(), nullptr, 10));
}

}  // namespace ferry
