#include "cluster_adapter/runner/job/leftovers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <stdexcept>

#include "cluster_adapter/spool_layout.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Skips the levels of kNestedFolder in which the job left nothing, since they mean nothing to its
// user.
std::string topOfLeftovers(std::string folder) {
  using Listing = std::filesystem::directory_iterator;
  ::chmod(folder.c_str(), S_IRWXU);
  while (isRealFolder(pathIn(folder, kNestedFolder)) && std::next(Listing(folder)) == Listing())
    folder = pathIn(folder, kNestedFolder);
  return folder;
}

// Empty if nothing has that name.
std::string inodeAt(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? std::to_string(status.st_ino) : "";
}

void unpack(const std::string& archive, const std::string& folder, const Heartbeat& heartbeat) try {
  // Steps are small, since every file in one is synced before the next heartbeat.
  constexpr std::size_t kStepBytes = 16 * bounds::kKiB;
  const Fd source = openSpooled(archive);
  ArchiveWriter writer(folder, bounds::kLeftoverEntries);
  for (std::uint64_t offset = 0; offset < sizeOf(source); offset += kStepBytes) {
    writer.add(readAt(source, offset, kStepBytes));
    heartbeat();
  }
  writer.finish();
  if (!writer.skipped().empty())
    throw std::runtime_error("a name is given twice, or leads through a link");
} catch (const std::length_error&) {
  throw std::runtime_error(
      fmt::format("there are more than {} files and folders", bounds::kLeftoverEntries));
}

}  // namespace

HelperReply LeftoversReader::read(const std::string& privateFolder, std::uint64_t offset,
                                  const Heartbeat& heartbeat) {
  if (!isRealFolder(privateFolder)) return {.problem = "its folder is gone", .missing = true};
  if (offset == 0 || !archive_ || folder_ != privateFolder) {
    archive_.emplace(topOfLeftovers(privateFolder), heartbeat);
    folder_ = privateFolder;
  }
  return {.bytes = archive_->read(offset, bounds::kChunkBytes),
          .file = {.bytes = archive_->size(), .version = archive_->version()}};
}

void returnLeftovers(const std::string& kept, const AttemptKey& key, const ReturnLeftovers& request,
                     const Heartbeat& heartbeat) {
  const std::string archive = spooledPath(kept, {Part::Leftovers});
  const std::string& target = request.path;
  const UmaskScope jobsUmask(request.umask & (S_IRWXG | S_IRWXO));
  // The note holds the draft's inode, by which a repeated call knows that it made the target
  // itself.
  const std::string note = archive + ".unpacked";
  const std::string draft = pathIn(parentOf(target), ".ferry." + attemptName(key) + ".files");
  if (exists(target)) {
    if (readNote(note) != inodeAt(target)) throw std::runtime_error("that name is taken");
  } else {
    try {
      removeTree(draft, heartbeat);
      checked(::mkdir(draft.c_str(), ACCESSPERMS), target);
      unpack(archive, draft, heartbeat);
      replaceNote(note, inodeAt(draft));
      syncFolder(kept);
      checked(std::rename(draft.c_str(), target.c_str()), target);
    } catch (const std::exception&) {
      removeTree(draft, heartbeat);
      ::unlink(archive.c_str());
      throw;
    }
  }
  if (::access(parentOf(target).c_str(), R_OK) == 0) syncFolder(parentOf(target));
  ::unlink(archive.c_str());
}

}  // namespace ferry
