// The two kinds of task that move an attempt's files: staging its inputs in before it starts, and
// bringing its output and results to the origin afterwards.
#pragma once

#include <deque>

#include "gateway/daemon/transfers/pull.h"

namespace ferry {

// A task runs its steps one after the other, for as long as the core still wants the transfer. It
// reports its result to the core, and then calls `onFinished`, which may destroy it.
class TransferTask {
 public:
  struct Parts {
    EventLoop& loop;
    ClockedCore& core;
    const Archive& archive;
    ClusterDriver& driver;
    Chunks& chunks;
  };

  explicit TransferTask(Parts parts) : parts_(parts), pause_(parts.loop) {}
  TransferTask(const TransferTask&) = delete;
  TransferTask& operator=(const TransferTask&) = delete;
  virtual ~TransferTask() = default;

  // `onFinished` is never called from inside this call.
  void start(std::function<void()> onFinished);
  // The user's file that the task ends by writing, if it is known.
  [[nodiscard]] virtual std::string_view destination() const { return {}; }
  // Whether it has been at work on that file for so long that the file may hang.
  [[nodiscard]] bool hangs() const;
  [[nodiscard]] std::uint64_t fetchedBytes() const { return fetchedBytes_; }
  // Returns the progress of the file that it is fetching, if any.
  [[nodiscard]] std::optional<TransferStatus> status() const {
    return pull_ ? std::optional(pull_->status()) : std::nullopt;
  }

 protected:
  virtual void plan() = 0;
  virtual bool isWanted() = 0;
  virtual void report() = 0;

  [[nodiscard]] const Parts& parts() const { return parts_; }
  // Each step must end by calling next().
  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }
  void next(Millis delay = {});
  void noteWriting();
  // Schedules the current step again, and returns true, if it failed in a way that may be temporary
  // and has tries left.
  bool repeats(const FileOutcome& outcome);
  void pull(Pull::Plan plan, std::function<void(const Pulled&)> then);

 private:
  Parts parts_;
  std::function<void()> onFinished_;
  std::deque<std::function<void()>> steps_;
  std::function<void()> current_;
  int failures_ = 0;
  std::uint64_t fetchedBytes_ = 0;
  std::optional<SteadyTime> writingSince_;
  std::shared_ptr<Pull> pull_;
  Timer pause_;
};

std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Staging staging);
std::unique_ptr<TransferTask> makeTransferTask(TransferTask::Parts parts, Collection collection);

}  // namespace ferry
