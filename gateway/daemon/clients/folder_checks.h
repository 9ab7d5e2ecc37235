// Tells a command on another host whether this one shares a folder with it.
#pragma once

#include <map>

#include "platform/event_loop.h"
#include "platform/folder_mark.h"
#include "platform/worker_pool.h"
#include "schema/job.h"

namespace ferry {

// A helper process looks, as the user. Whatever goes wrong with that counts as shared.
class FolderChecks {
 public:
  explicit FolderChecks(EventLoop& loop) : loop_(loop) {}

  // `done` may come at once.
  void check(const Account& user, FolderQuestion question, std::function<void(bool shared)> done);

 private:
  EventLoop& loop_;
  std::map<std::pair<Uid, FolderQuestion>, SteadyTime> sharedUntil_;
  std::size_t looking_ = 0;
  WorkerPool workers_{2};
};

}  // namespace ferry
