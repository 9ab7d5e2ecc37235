#include "gateway/daemon/maintenance/free_space_watch.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include "schema/bounds.h"

namespace ferry {
namespace {

// An idle gateway checks this often, because other programs fill and empty the disk too, and peers
// should be told.
constexpr Seconds kIdleInterval{1};
// A generous size for a job's own records.
constexpr std::uint64_t kRecordBytes = 16 * bounds::kKiB;

}  // namespace

FreeSpaceWatch::FreeSpaceWatch(EventLoop& loop, ClockedCore& core, const Store& store,
                               StoreReserve& reserve, const Config& config)
    : core_(core),
      store_(store),
      reserve_(reserve),
      stateDir_(config.stateDir),
      bytes_(config.minFreeBytes),
      timer_(loop) {
  reserveLog();
  reserve_.refill(bytes_);
}

void FreeSpaceWatch::expect(const Submit& submit) {
  if (check()) promised_ += submit.script.size() + submit.environment.size() + kRecordBytes;
}

void FreeSpaceWatch::expect(const SubmitMany& batch) {
  if (!check()) return;
  promised_ += batch.environment.size();
  for (const Submit& submit : batch.jobs) promised_ += submit.script.size() + kRecordBytes;
}

void FreeSpaceWatch::endTurn() {
  const bool room = check();
  promised_ = 0;
  if (room && timer_.running()) return;
  reserveLog();
  if (room) reserve_.refill(bytes_);
  if (!timer_.running()) timer_.start(kIdleInterval, [] {});
}

void FreeSpaceWatch::reserveLog() {
  while (!store_.reserveLog() && reserve_.releaseSome()) {
  }
}

bool FreeSpaceWatch::check() {
  struct statvfs disk{};
  // If the file system cannot report its free space, it counts as having room, and a full disk
  // shows as a failed write.
  const bool room = bytes_ == 0 || ::statvfs(stateDir_.c_str(), &disk) != 0 || disk.f_blocks == 0 ||
                    disk.f_bavail * disk.f_frsize >= bytes_ + promised_;
  core_->setDiskProblem(
      room
          ? ""
          : fmt::format("The gateway's disk is nearly full: {} has less than MIN_FREE_MB ({}) free",
                        stateDir_, bytes_ / bounds::kMiB));
  return room;
}

}  // namespace ferry
