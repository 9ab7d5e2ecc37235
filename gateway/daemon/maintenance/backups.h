// Makes backups of the store on a worker thread, one at a time.
#pragma once

#include "gateway/daemon/log.h"
#include "platform/event_loop.h"
#include "platform/worker_pool.h"
#include "schema/client.h"
#include "storage/store.h"

namespace ferry {

class Backups {
 public:
  Backups(EventLoop& loop, const Log& log, const Store& store)
      : loop_(loop), log_(log), store_(store) {}

  // `done` is called on the loop. A repeated order waits for the first, and then finds the backup
  // already made.
  void take(const std::string& user, BackupOrder order, std::function<void(ReplyBody)> done);

 private:
  EventLoop& loop_;
  const Log& log_;
  const Store& store_;
  WorkerPool worker_{1};
};

}  // namespace ferry
