#include "cluster_adapter/spool/spooled_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "cluster_adapter/spool/spool_room.h"
#include "cluster_adapter/spool_layout.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// At most this much must be sent again after a crash.
constexpr std::uint64_t kStagedBytesPerSync = 8 * bounds::kMiB;

}  // namespace

SpooledFile::SpooledFile(const std::string& folder, Piece piece)
    : path_(spooledPath(folder, piece)), note_(path_ + ".arrived") {}

std::optional<FileFacts> SpooledFile::whole() const {
  const std::optional<Arrival> noted = arrival();
  if (!noted || noted->synced != noted->original.bytes) return std::nullopt;
  return noted->original;
}

std::uint64_t SpooledFile::add(const StageFile& chunk, std::uint64_t floorBytes) const {
  if (chunk.offset == 0) {
    const std::optional<Arrival> noted = arrival();
    if (noted && noted->original == chunk.file &&
        (whole() || sizeOf(openSpooled(path_)) >= noted->synced)) {
      return noted->synced;
    }
    ::unlink(note_.c_str());
    if (isRealFolder(path_)) removeTree(path_, [] {});
    // A file that cannot fit must not first fill a disk that others need.
    requireRoom(parentOf(path_), floorBytes, chunk.file.bytes, sizeOf(openSpooled(path_)));
  }
  // A file that vanishes half way must not be made anew, with a hole for its beginning.
  const int creates = chunk.offset == 0 ? O_CREAT : 0;
  const Fd file = openFile(path_, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | creates, S_IRUSR | S_IWUSR);
  writeAt(file, chunk.offset, chunk.bytes);
  const std::uint64_t end = chunk.offset + chunk.bytes.size();
  const bool last = end == chunk.file.bytes;
  if (last) checked(::ftruncate(file.get(), static_cast<off_t>(end)), path_);
  if (last || end / kStagedBytesPerSync != chunk.offset / kStagedBytesPerSync) {
    syncFile(file, path_);
    note({chunk.file, end});
  }
  if (last) syncFolder(parentOf(path_));
  return end;
}

void SpooledFile::noteWhole(const FileFacts& original) const {
  note({original, original.bytes});
  syncFolder(parentOf(path_));
}

void SpooledFile::discard(const Heartbeat& heartbeat) const {
  ::unlink(note_.c_str());
  removeTree(path_, heartbeat);
}

std::optional<SpooledFile::Arrival> SpooledFile::arrival() const {
  std::istringstream text(readNote(note_).value_or(""));
  Arrival noted;
  text >> noted.original.version >> noted.original.bytes >> noted.original.mode >> noted.synced;
  return text ? std::optional(noted) : std::nullopt;
}

void SpooledFile::note(const Arrival& arrival) const {
  const FileFacts& original = arrival.original;
  replaceNote(note_, fmt::format("{} {} {} {}", original.version, original.bytes, original.mode,
                                 arrival.synced));
}

}  // namespace ferry
