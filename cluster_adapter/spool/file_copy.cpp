#include "cluster_adapter/spool/file_copy.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "cluster_adapter/spool/output_target.h"
#include "cluster_adapter/spool_layout.h"
#include "platform/files/folder_identity.h"
#include "platform/files/workspace.h"
#include "platform/hash.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Data that is not yet on disk would slow every other sync there, the store's included.
constexpr std::size_t kBytesPerSync = 16 * bounds::kMiB;

// The high half of FileFacts::version identifies the file's folder and name, and the low half its
// state.
constexpr std::uint64_t kPlaceBits = 0xFFFF'FFFF'0000'0000;

// The hash leaves out the device number, which differs between the hosts that mount one file
// system.
std::uint64_t stateOf(const struct stat& status) {
  const std::uint64_t hash = digestOf(
      fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
  return (hash & ~kPlaceBits) | 1U;
}

// The result is the same for every path to one entry of one folder, on any host and whatever file
// the entry holds just now. Links are followed. It is zero if the folder cannot be identified.
std::uint64_t placeBitsOf(const std::string& path) {
  std::error_code unknown;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, unknown);
  const std::uint64_t folder = lastingIdentityOf(real.parent_path());
  if (folder == 0) return 0;
  return digestOf(fmt::format("{}/{}", folder, real.filename().string())) & kPlaceBits;
}

void requireRegular(const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw std::system_error(EISDIR, std::generic_category());
  if (!S_ISREG(status.st_mode)) throw std::runtime_error("Not a regular file");
}

// Stops at the size that the source had, since something may still be adding to it.
void copyBytes(const Fd& source, const Fd& target, const Heartbeat& heartbeat) {
  if (const std::optional<std::string> all = readIfUnsized(source))
    return writeAll(target.get(), *all);
  const auto size = static_cast<off_t>(sizeOf(source));
  for (off_t offset = 0; offset < size;) {
    const std::size_t count = std::min(kBytesPerSync, static_cast<std::size_t>(size - offset));
    if (checked(::sendfile(target.get(), source.get(), &offset, count), "copy") == 0) return;
    syncFile(target, "copy");
    heartbeat();
  }
}

}  // namespace

std::string causeOf(const std::exception& error) {
  const auto* failedCall = dynamic_cast<const std::system_error*>(&error);
  return failedCall == nullptr ? error.what() : failedCall->code().message();
}

FileFacts factsOf(const Fd& file, const std::string& path) {
  const struct stat status = statusOf(file);
  return {.bytes = static_cast<std::uint64_t>(status.st_size),
          .mode = status.st_mode & ACCESSPERMS,
          .version = placeBitsOf(path) | stateOf(status)};
}

std::uint64_t stateAt(const std::string& path) {
  const std::optional<struct stat> status = statusAt(path);
  return status ? stateOf(*status) : 0;
}

std::string contentStateAt(const std::string& path) {
  const std::optional<struct stat> status = statusAt(path);
  if (!status) return "none";
  return fmt::format("{} {} {}.{}", status->st_ino, status->st_size, status->st_mtim.tv_sec,
                     status->st_mtim.tv_nsec);
}

bool isOriginal(const std::string& path, const FileFacts& original) {
  const std::uint64_t place = original.version & kPlaceBits;
  if (place != 0 && place == placeBitsOf(path)) return true;
  // Comparing the state finds a hard link, and a file whose folder the two hosts cannot identify.
  const std::optional<struct stat> status = statusAt(path);
  return status && std::cmp_equal(status->st_size, original.bytes) &&
         stateOf(*status) == (original.version & ~kPlaceBits);
}

Fd openSource(const std::string& path) {
  if (const std::optional<struct stat> status = statusAt(path)) requireRegular(*status);
  Fd file = openFile(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  requireRegular(statusOf(file));
  return file;
}

std::optional<std::string> readIfUnsized(const Fd& file) {
  const struct stat before = statusOf(file);
  if (before.st_blocks > 0 || std::cmp_greater(before.st_size, bounds::kChunkBytes))
    return std::nullopt;
  checked(::lseek(file.get(), 0, SEEK_SET), "lseek");
  std::string bytes = readUpTo(file.get(), bounds::kChunkBytes + 1);
  if (std::cmp_equal(bytes.size(), before.st_size) || statusOf(file).st_size != before.st_size) {
    return std::nullopt;
  }
  if (bytes.size() > bounds::kChunkBytes) {
    throw std::runtime_error(
        fmt::format("it does not tell its size, and has more than {} bytes", bounds::kChunkBytes));
  }
  return bytes;
}

std::string targetOf(const std::string& path, std::string_view sourceName) {
  std::error_code unknown;
  const bool inFolder = path.ends_with('/') || std::filesystem::is_directory(path, unknown);
  const std::string named =
      inFolder ? pathIn(path, sourceName.substr(sourceName.rfind('/') + 1)) : path;
  const std::string real = std::filesystem::canonical(named, unknown);
  return real.empty() ? named : real;
}

bool nameSameFile(const std::string& local, const std::string& remote) {
  std::error_code unknown;
  const std::string here = targetOf(local, remote);
  const std::string there = targetOf(remote, local);
  const std::filesystem::path real = std::filesystem::weakly_canonical(here, unknown);
  return std::filesystem::equivalent(here, there, unknown) ||
         (!real.empty() && real == std::filesystem::weakly_canonical(there, unknown));
}

bool haveSameContents(const Fd& first, const Fd& second) {
  if (sizeOf(first) != sizeOf(second)) return false;
  for (std::uint64_t offset = 0; offset < sizeOf(first); offset += bounds::kChunkBytes) {
    if (readAt(first, offset, bounds::kChunkBytes) != readAt(second, offset, bounds::kChunkBytes))
      return false;
  }
  return true;
}

void requireReplaceable(const std::string& target) {
  if (const std::optional<struct stat> status = statusAt(target)) requireRegular(*status);
}

std::string draftOf(const std::string& target, const AttemptKey& key, Piece piece) {
  return pathIn(parentOf(target), fmt::format("{}{}.{}{}", kDraftPrefix, attemptName(key),
                                              piece.isInput() ? "in" : "back", piece.copy));
}

void replaceFile(const Fd& source, const std::string& target, const std::string& draft, mode_t mode,
                 const Heartbeat& heartbeat) try {
  requireReplaceable(target);
  ::unlink(draft.c_str());
  const Fd file = openFile(draft, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  copyBytes(source, file, heartbeat);
  ::fchmod(file.get(), mode & ACCESSPERMS);  // Some file systems have no modes.
  syncFile(file, draft);
  checked(std::rename(draft.c_str(), target.c_str()), target);
  if (::access(parentOf(target).c_str(), R_OK) == 0) syncFolder(parentOf(target));
} catch (const std::exception&) {
  ::unlink(draft.c_str());
  throw;
}

void writeBack(WriteBack file, const Heartbeat& heartbeat) {
  const std::optional<struct stat> old = statusAt(file.target);
  const UmaskScope modeOfNewFile(~file.facts.mode & ACCESSPERMS & ~mode_t{S_IRUSR | S_IWUSR});
  const bool replaceable =
      !old || (S_ISREG(old->st_mode) && ::access(parentOf(file.target).c_str(), W_OK) == 0);
  if (isOriginal(file.target, file.facts)) {
    // Both names are one file, so it is where it belongs.
  } else if (replaceable && !file.append) {
    if (old) checked(::access(file.target.c_str(), W_OK), file.target);
    replaceFile(file.source, file.target, file.draft, old ? old->st_mode : file.facts.mode,
                heartbeat);
  } else {
    OutputTarget target(file.target, !file.append, {.body = std::move(file.source)}, file.notes);
    target.writeAlone(heartbeat);
  }
  noteWrittenBack(file.notes);
}

void noteWrittenBack(const std::string& notes) {
  makeNote(OutputTarget::doneNoteOf(notes), "1");
  syncFolder(parentOf(notes));
}

bool isWrittenBack(const std::string& notes) { return exists(OutputTarget::doneNoteOf(notes)); }

}  // namespace ferry
