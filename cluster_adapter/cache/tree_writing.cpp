#include "cluster_adapter/cache/tree_writing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <future>
#include <thread>

#include "platform/files/ignore_patterns.h"
#include "platform/host.h"

namespace ferry {
namespace {

// A sync or another process's lock shows no progress, so it counts as working for this long.
constexpr Millis kLongestBlindWait = std::chrono::minutes(20);

}  // namespace

FolderCursor::FolderCursor(const std::string& top) : top_(openFile(top, O_RDONLY | O_DIRECTORY)) {}

int FolderCursor::open(std::string_view folder) {
  if (folder.empty()) return top_.get();
  if (latest_ && folder == latestPath_) return latest_.get();
  latestPath_ = folder;
  latest_ = Fd();
  for (const std::string& name : componentsOf(folder)) {
    const int opened = ::openat((latest_ ? latest_ : top_).get(), name.c_str(),
                                O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const int error = errno;
    latest_ = Fd(opened);
    if (latest_) continue;
    if (error == ENOENT || error == ENOTDIR || error == ELOOP) break;
    throw std::system_error(error, std::generic_category(), latestPath_);
  }
  return latest_.get();
}

void setModified(int folder, const std::string& name, FileTime modified) {
  const Seconds whole = std::chrono::floor<Seconds>(modified);
  const std::array times{timespec{.tv_nsec = UTIME_OMIT},
                         timespec{whole.count(), (modified - whole).count()}};
  name.empty() ? ::futimens(folder, times.data())
               : ::utimensat(folder, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

void SyncBatch::add(Fd file) {
  constexpr std::size_t kFew = 32;
  if (!file) return;
  many_ = many_ || files_.size() == kFew;
  many_ ? flushFile(file) : files_.push_back(std::move(file));
}

void SyncBatch::addFolder(int folder) {
  if (!many_) add(Fd(::openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
}

void SyncBatch::finish() {
  if (files_.empty()) return;
  std::future<void> syncing = std::async(std::launch::async, [this] {
    if (many_) checked(::syncfs(files_.front().get()), "sync");
    for (const Fd& file : files_) syncFile(file, "sync");
  });
  const SteadyTime deadline = steadyNow() + kLongestBlindWait;
  while (syncing.wait_for(Millis(100)) != std::future_status::ready && steadyNow() < deadline)
    heartbeat_();
  syncing.get();
  files_.clear();
  many_ = false;
}

void lockFolder(const Fd& folder, const Heartbeat& heartbeat) {
  const SteadyTime deadline = steadyNow() + kLongestBlindWait;
  while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    std::this_thread::sleep_for(Millis(2));
    if (steadyNow() < deadline) heartbeat();
  }
}

}  // namespace ferry
