// The two kinds of task that move an attempt's files: staging its inputs in before it starts, and
// bringing its output and results to the origin afterwards.
#pragma once

#include "gateway/daemon/transfers/pull.h"

namespace ferry {

// A task reports its result to the core, and then calls `onFinished`, which may destroy it.
class TransferTask {
 public:
  struct Parts {
    EventLoop& loop;
    ClockedCore& core;
    const Archive& archive;
    ClusterDriver& driver;
    Chunks& chunks;
  };

  TransferTask() = default;
  TransferTask(const TransferTask&) = delete;
  TransferTask& operator=(const TransferTask&) = delete;
  virtual ~TransferTask() = default;

  // `onFinished` is never called from inside this call.
  virtual void start(std::function<void()> onFinished) = 0;
  // Returns the progress of the file that it is fetching, if any.
  [[nodiscard]] virtual std::optional<TransferStatus> status() const = 0;
};

std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Staging staging);
std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Collection collection);

}  // namespace ferry
