#include "cluster_adapter/queueing/spool_news.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <mutex>
#include <set>
#include <thread>

#include "cluster_adapter/spool_layout.h"

namespace ferry {
namespace {

constexpr Millis kNewsGap{100};
constexpr std::size_t kMostNewsPerLook = 10'000;

struct CloseNews {
  void operator()(DIR* listing) const { ::closedir(listing); }
};

// Users may add to the folder, but neither list it nor remove what others have added.
void openToUsers(int folder) {
  constexpr mode_t kMode = S_ISVTX | S_IRWXU | S_IWGRP | S_IXGRP | S_IWOTH | S_IXOTH;
  struct stat facts{};
  if (::geteuid() == 0 && ::fstat(folder, &facts) == 0 && (facts.st_mode & ALLPERMS) != kMode)
    ::fchmod(folder, kMode);
}

// The folder is opened anew each time, which makes NFS ask its server. A link is removed before its
// attempt is read, so no change is missed.
std::set<std::string> takeNews(const std::string& folder) {
  const int opened = ::open(folder.c_str(), O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (opened < 0) {
    if (errno == ENOENT) ::mkdir(folder.c_str(), S_IRWXU);
    return {};
  }
  openToUsers(opened);
  const std::unique_ptr<DIR, CloseNews> listing(::fdopendir(opened));
  if (!listing) {
    ::close(opened);
    return {};
  }
  std::set<std::string> tags;
  for (std::size_t read = 0; read < kMostNewsPerLook; ++read) {
    const dirent* entry = ::readdir(listing.get());
    if (entry == nullptr) break;
    const std::string name = static_cast<const char*>(entry->d_name);
    const std::size_t mark = name.rfind(kNewsMark);
    if (mark != std::string::npos && ::unlinkat(opened, name.c_str(), 0) == 0)
      tags.insert(name.substr(0, mark));
  }
  return tags;
}

}  // namespace

struct SpoolNews::Shared : std::enable_shared_from_this<Shared> {
  // Returns false if the owner is gone.
  bool pass(std::set<std::string> tags) {
    const std::scoped_lock lock(mutex);
    if (loop == nullptr || tags.empty()) return loop != nullptr;
    loop->post([self = shared_from_this(), tags = std::move(tags)] {
      if (self->loop == nullptr) return;
      for (const std::string& tag : tags) self->changed(tag);
    });
    return true;
  }

  std::function<void(const std::string&)> changed;
  std::mutex mutex;
  EventLoop* loop = nullptr;  // Null once the owner is gone, which writes it under the mutex.
};

SpoolNews::SpoolNews(EventLoop& loop, const std::string& spoolDir,
                     std::function<void(const std::string&)> changed)
    : shared_(std::make_shared<Shared>()) {
  shared_->changed = std::move(changed);
  shared_->loop = &loop;
  const std::string folder = pathIn(std::filesystem::absolute(spoolDir).string(), kNewsFolder);
  std::thread([shared = shared_, folder] {
    // The check before each look keeps this thread from taking the news of its owner's successor.
    while (shared->pass({}) && shared->pass(takeNews(folder)))
      std::this_thread::sleep_for(kNewsGap);
  }).detach();
}

SpoolNews::~SpoolNews() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->loop = nullptr;
}

}  // namespace ferry
