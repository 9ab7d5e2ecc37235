// The two series of steps that move an attempt's files: in before it starts, and home afterwards.
#pragma once

#include "gateway/daemon/transfers/pull.h"

namespace ferry {

// Tells the core how it went, and then calls `over`, which may destroy it.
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

  // `over` never comes from inside this call.
  virtual void start(std::function<void()> over) = 0;
  // Of the file that it is fetching, if any.
  [[nodiscard]] virtual std::optional<TransferStatus> status() const = 0;
};

std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Staging staging);
std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Collection collection);

}  // namespace ferry
