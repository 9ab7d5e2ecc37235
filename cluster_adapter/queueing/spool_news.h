// Notices when a runner on any machine writes its status or result, without asking the scheduler.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "platform/event_loop.h"

namespace ferry {

// inotify does not see what other clients of a shared file system write. So runners leave a link in
// one folder, and a look at it costs the same however many jobs run. Any user can make such a link,
// so it is only a reason to read the attempt's folder.
class SpoolNews {
 public:
  // `changed` is called on the loop, with the attemptName() that a link has.
  SpoolNews(EventLoop& loop, const std::string& spoolDir,
            std::function<void(const std::string&)> changed);
  SpoolNews(const SpoolNews&) = delete;
  SpoolNews& operator=(const SpoolNews&) = delete;
  // Does not wait for the reading thread, which may be stuck on a hung mount.
  ~SpoolNews();

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace ferry
