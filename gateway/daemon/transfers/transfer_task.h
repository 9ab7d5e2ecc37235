// A task that moves an attempt's files; see stage_in.h and stage_out.h.
#pragma once

#include <deque>

#include "gateway/daemon/transfers/file_fetch.h"

namespace ferry {

// A task runs its steps one after the other, for as long as the core still wants the transfer. It
// reports its result to the core, and then calls `onFinished`, which may destroy it.
class TransferTask {
 public:
  struct Parts {
    ClockedCore& core;
    const Archive& archive;
    ClusterDriver& driver;
    FileFetch::Parts fetching;
  };

  explicit TransferTask(Parts parts) : parts_(parts), pause_(parts.fetching.loop) {}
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
  [[nodiscard]] std::optional<TransferStatus> status() const;
  // Tells the core how far the task has got, if that has changed.
  void reportProgress();

 protected:
  virtual void plan() = 0;
  virtual bool isWanted() = 0;
  virtual void report() = 0;
  virtual void tellProgress(Copied copied) = 0;

  [[nodiscard]] const Parts& parts() const { return parts_; }
  // Each step must end by calling next().
  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }
  void next(Millis delay = {});
  void noteWriting();
  // Schedules the current step again, and returns true, if it failed in a way that may be temporary
  // and has tries left.
  bool repeats(const FileOutcome& outcome);
  void fetch(FileFetch::Plan plan, std::function<void(Fetched)> then);

 private:
  Parts parts_;
  std::function<void()> onFinished_;
  std::deque<std::function<void()>> steps_;
  std::function<void()> current_;
  int failures_ = 0;
  std::uint64_t fetchedBytes_ = 0;
  std::optional<SteadyTime> writingSince_;
  std::shared_ptr<FileFetch> fetch_;
  TransferStatus fetching_;  // Without its figures.
  Copied reported_;
  Timer pause_;
};

}  // namespace ferry
