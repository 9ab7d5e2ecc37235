#include "cluster_adapter/spool/output_target.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "schema/bounds.h"
#include "schema/types.h"

namespace ferry {
namespace {

// No single sync may take so long that the work seems to stand still.
constexpr std::uint64_t kOutputBytesPerSync = 64 * bounds::kMiB;
constexpr Millis kLongestPause(20);

}  // namespace

OutputTarget::OutputTarget(std::string path, bool overwrite, OutputText text,
                           const std::string& notes)
    : path_(std::move(path)),
      overwrite_(overwrite),
      text_(std::move(text)),
      bodyBytes_(sizeOf(text_.body)),
      startNote_(notes + ".start"),
      doneNote_(doneNoteOf(notes)) {}

void OutputTarget::open() {
  // Without O_NONBLOCK, a pipe that nobody reads would hang here.
  file_ = openFile(path_, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, DEFFILEMODE);
  checked(::fcntl(file_.get(), F_SETFL, O_APPEND), path_);
  regular_ = S_ISREG(statusOf(file_).st_mode);
}

std::pair<dev_t, ino_t> OutputTarget::identity() const {
  const struct stat status = statusOf(file_);
  return {status.st_dev, status.st_ino};
}

// A blocking wait could not tell a long delivery ahead of this one from a lock that is stuck.
// On a file system that has no locks the call fails in another way, and the delivery goes on.
void OutputTarget::lock(const Heartbeat& heartbeat) {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  std::uint64_t size = sizeOf(file_);
  Millis pause(1);
  while (::fcntl(file_.get(), F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES)) {
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, kLongestPause);
    const std::uint64_t now = sizeOf(file_);
    if (std::exchange(size, now) != now) heartbeat();
  }
}

void OutputTarget::write(const Heartbeat& heartbeat) {
  if (committed()) return;  // Another delivery finished while this one waited for the lock.
  std::uint64_t written = findPlace(heartbeat);
  std::uint64_t synced = written;
  for (std::string bytes = chunk(written); !bytes.empty(); bytes = chunk(written)) {
    writeAll(file_.get(), bytes);
    written += bytes.size();
    if (written - synced >= kOutputBytesPerSync) {
      syncFile(file_, path_);
      synced = written;
    }
    heartbeat();
  }
  syncFile(file_, path_);
  // A new file's name must last too, but its folder need not be readable.
  if (start_ == 0 && ::access(parentOf(path_).c_str(), R_OK) == 0) syncFolder(parentOf(path_));
}

// Not synced: without this note a repeat finds the text in its place, or writes the same again.
void OutputTarget::commit() { makeNote(doneNote_, "1"); }

void OutputTarget::takeBack() {
  if (start_ && ::ftruncate(file_.get(), static_cast<off_t>(*start_)) == 0) {
    ::fsync(file_.get());
    ::unlink(startNote_.c_str());
  }
}

void OutputTarget::takeBackEarlier(const Heartbeat& heartbeat) {
  if (regular_) findEarlier(heartbeat);
  takeBack();
}

void OutputTarget::writeAlone(const Heartbeat& heartbeat) try {
  open();
  lock(heartbeat);
  write(heartbeat);
  commit();
} catch (const std::system_error&) {
  takeBack();
  throw;
}

std::string OutputTarget::chunk(std::uint64_t from) const {
  if (from < text_.head.size()) return text_.head.substr(from);
  from -= text_.head.size();
  if (from < bodyBytes_) {
    return readAt(text_.body, from, std::min(bodyBytes_ - from, bounds::kChunkBytes));
  }
  return text_.tail.substr(std::min(from - bodyBytes_, text_.tail.size()));
}

// Returns how much of the text needs no writing.
std::uint64_t OutputTarget::findPlace(const Heartbeat& heartbeat) {
  const std::uint64_t whole = text_.head.size() + bodyBytes_ + text_.tail.size();
  if (regular_ && overwrite_) {
    checked(::ftruncate(file_.get(), 0), "ftruncate");
    start_ = 0;
    return 0;
  }
  if (whole == 0) return 0;
  // What a pipe or a device got before cannot be known.
  if (!regular_ && begun()) throw std::system_error(EINTR, std::generic_category());
  if (const auto arrived = findEarlier(heartbeat); start_ || arrived == whole) return *arrived;
  const std::uint64_t size = sizeOf(file_);
  noteStart(size);
  if (regular_) start_ = size;
  return 0;
}

// Returns how much an earlier delivery wrote, and sets start_ if the file ends with that.
std::optional<std::uint64_t> OutputTarget::findEarlier(const Heartbeat& heartbeat) {
  const std::optional<std::string> noted = readNote(startNote_);
  if (!noted) return std::nullopt;
  const std::uint64_t offset = std::strtoull(noted->c_str(), nullptr, 10);
  const std::uint64_t arrived = matchingBytes(offset, heartbeat);
  if (offset + arrived == sizeOf(file_)) start_ = offset;
  return arrived;
}

std::uint64_t OutputTarget::matchingBytes(std::uint64_t offset, const Heartbeat& heartbeat) {
  reader_ = openRegular(path_);
  std::uint64_t matched = 0;
  for (std::string wanted = chunk(0); !wanted.empty(); wanted = chunk(matched)) {
    const std::string found = readAt(reader_, offset + matched, wanted.size());
    matched +=
        static_cast<std::uint64_t>(std::ranges::mismatch(wanted, found).in1 - wanted.begin());
    if (found != wanted) break;
    heartbeat();
  }
  return matched;
}

void OutputTarget::noteStart(std::uint64_t offset) {
  ::unlink(startNote_.c_str());
  makeNote(startNote_, std::to_string(offset));
  syncFolder(parentOf(startNote_));
}

}  // namespace ferry
