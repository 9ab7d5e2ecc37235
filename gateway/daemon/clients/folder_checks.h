// Tells a command on another host whether the gateway's host sees the same folder as it does.
#pragma once

#include <map>

#include "platform/event_loop.h"
#include "platform/files/folder_mark.h"
#include "platform/worker_pool.h"
#include "schema/job.h"

namespace ferry {

// A helper process examines the folder, as the user. If it fails or takes too long, or if too many
// checks are running, the folder counts as shared.
class FolderChecks {
 public:
  explicit FolderChecks(EventLoop& loop) : loop_(loop) {}

  // `done` may be called before this returns.
  void check(const Account& user, FolderQuestion question, std::function<void(bool shared)> done);

 private:
  EventLoop& loop_;
  std::map<std::pair<Uid, FolderQuestion>, SteadyTime> sharedUntil_;
  std::size_t running_ = 0;
  WorkerPool workers_{2};
};

}  // namespace ferry
