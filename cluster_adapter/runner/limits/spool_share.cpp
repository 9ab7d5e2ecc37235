#include "cluster_adapter/runner/limits/spool_share.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "cluster_adapter/runner/job/work_folder.h"
#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::array kOutputParts{Part::Output, Part::Error};
constexpr Millis kShortestCheckGap(100);
constexpr Millis kLongestCheckGap = Seconds(10);
constexpr std::uint64_t kFastestBytesPerMilli = bounds::kMiB;
constexpr int kRestPerMeasurement = 10;
// The inodes that a job must leave free, if it has made more than kFewFiles itself.
constexpr std::uint64_t kFileFloor = 1000;
constexpr std::uint64_t kFewFiles = 100;
constexpr std::uint64_t kOutputBytesAlwaysKept = 64 * bounds::kKiB;
// The kernel stamps files by a coarse clock.
constexpr Millis kStampLag(20);

}  // namespace

SpoolShare::SpoolShare(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
                       Exceeded exceeded)
    : folder_(folder),
      scratch_(scratchFolder(folder, assignment.manifest.key)),
      floorBytes_(assignment.spoolFloorBytes),
      exceeded_(std::move(exceeded)),
      baselineTime_(wallNow()),
      timer_(loop) {
  timer_.start(kShortestCheckGap, [this] { check(); });
}

void SpoolShare::check() {
  const std::optional<FreeRoom> room = over_ ? std::nullopt : freeRoomAt(folder_.path());
  if (!room) return timer_.start(kLongestCheckGap, [this] { check(); });
  const Millis timeToFloor((room->bytes - std::min(room->bytes, floorBytes_)) /
                           kFastestBytesPerMilli);
  timer_.start(std::clamp(timeToFloor, kShortestCheckGap, kLongestCheckGap), [this] { check(); });
  if (room->bytes >= 2 * floorBytes_ && room->files >= 2 * kFileFloor) {
    baselineTime_ = wallNow();
    baselineOutput_ = outputSizes();
  } else if ((room->bytes < floorBytes_ || room->files < kFileFloor) &&
             steadyNow() >= nextMeasure_) {
    judge(*room);
  }
}

void SpoolShare::judge(const FreeRoom& room) {
  const SteadyTime began = steadyNow();
  const Taken taken = measure();
  const Millis cost = steadyNow() - began;
  nextMeasure_ = began + (cost > Millis(1) ? kRestPerMeasurement * cost : Millis(0));
  const std::uint64_t bytes = taken.fileBytes + taken.outputBytes;
  const std::uint64_t files = taken.files.size();
  // A job that has stopped writing is not the one that fills the disk.
  if (std::exchange(lastTaken_, bytes + files) >= bytes + files) return;
  const bool tooManyFiles = room.files < kFileFloor && files > std::max(kFewFiles, room.files);
  if (!tooManyFiles && bytes <= allowanceOf(room.bytes + bytes, floorBytes_)) return;

  over_ = true;
  std::string cause = "the job filled the spool's disk";
  if (taken.outputBytes >= bounds::kMiB) cause += "; its output is cut short";
  if (taken.fileBytes >= bounds::kMiB || tooManyFiles)
    cause += "; its newest files there are deleted, such as " + taken.files.front().path;
  exceeded_(std::move(cause));
  takeBack(measure(), tooManyFiles);
}

SpoolShare::Taken SpoolShare::measure() const {
  Taken taken;
  const std::array<std::uint64_t, 2> sizes = outputSizes();
  for (std::size_t part = 0; part < sizes.size(); ++part)
    taken.outputBytes += sizes.at(part) - std::min(sizes.at(part), baselineOutput_.at(part));
  // The small files of the attempt's folder are the runner's own.
  addFiles(folder_.path(), bounds::kMiB, taken);
  addFiles(scratch_, 0, taken);
  std::ranges::sort(taken.files, std::greater(), &File::bytes);
  return taken;
}

void SpoolShare::addFiles(const std::string& folder, std::uint64_t leastBytes, Taken& taken) const {
  namespace fs = std::filesystem;
  const std::array own{folder_.file(kScriptFile), folder_.file(kHostsFile),
                       outputPath(folder_.path(), Part::Output),
                       outputPath(folder_.path(), Part::Error)};
  std::error_code unreadable;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         unreadable);
  for (; !unreadable && entry != end(entry); entry.increment(unreadable)) {
    const std::string& path = entry->path().native();
    struct stat status{};
    // Deleting one of a file's several names would free nothing.
    if (::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink > 1 ||
        std::ranges::count(own, path) > 0)
      continue;
    const WallTime changed(
        Seconds(status.st_ctim.tv_sec) +
        std::chrono::duration_cast<Millis>(std::chrono::nanoseconds(status.st_ctim.tv_nsec)));
    const std::uint64_t bytes = static_cast<std::uint64_t>(status.st_blocks) * S_BLKSIZE;
    if (changed + kStampLag < baselineTime_ || bytes < leastBytes) continue;
    taken.files.push_back({path, bytes});
    taken.fileBytes += bytes;
  }
}

std::array<std::uint64_t, 2> SpoolShare::outputSizes() const {
  std::array<std::uint64_t, 2> sizes{};
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    struct stat status{};
    if (::lstat(outputPath(folder_.path(), kOutputParts.at(part)).c_str(), &status) == 0)
      sizes.at(part) = static_cast<std::uint64_t>(status.st_size);
  }
  return sizes;
}

// Frees the job's share. Left in place, it would keep the disk full for days, and the gateway would
// take no jobs.
void SpoolShare::takeBack(const Taken& taken, bool everyFile) const {
  const std::array<std::uint64_t, 2> sizes = outputSizes();
  for (std::size_t part = 0; part < sizes.size(); ++part) {
    const std::uint64_t kept = baselineOutput_.at(part) + kOutputBytesAlwaysKept;
    if (sizes.at(part) < kept + bounds::kMiB) continue;
    std::ignore = ::truncate(outputPath(folder_.path(), kOutputParts.at(part)).c_str(),
                             static_cast<off_t>(kept));
  }
  std::uint64_t left = taken.fileBytes;
  for (const File& file : taken.files) {
    if (!everyFile && left < bounds::kMiB) break;
    ::unlink(file.path.c_str());
    left -= file.bytes;
  }
}

}  // namespace ferry
