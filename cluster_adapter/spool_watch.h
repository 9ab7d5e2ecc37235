// Notices when a runner on this machine writes its status or result.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "platform/event_loop.h"
#include "schema/job.h"

namespace ferry {

// The gateway may not enter users' folders, so helpers add the watches to this one descriptor.
class SpoolWatch {
 public:
  SpoolWatch(EventLoop& loop, std::function<void(const AttemptKey&)> changed);
  SpoolWatch(const SpoolWatch&) = delete;
  SpoolWatch& operator=(const SpoolWatch&) = delete;
  ~SpoolWatch() { loop_.unwatch(inotify_.get()); }

  [[nodiscard]] int descriptor() const { return inotify_.get(); }

  // Records which attempt a helper's watch is for, and reports any change that came before this
  // call.
  void adopt(int watch, const AttemptKey& key);
  void drop(int watch);

 private:
  void readEvents();
  void notice(int watch, std::uint32_t mask, std::string_view name);

  EventLoop& loop_;
  Fd inotify_;
  std::function<void(const AttemptKey&)> changed_;
  std::map<int, AttemptKey> attempts_;
  std::set<int> changedEarly_;
};

}  // namespace ferry
