#include "gateway/daemon/transfers/transfer_task.h"

#include <utility>

#include "cluster_adapter/hanging_paths.h"

namespace ferry {

void TransferTask::start(std::function<void()> onFinished) {
  onFinished_ = std::move(onFinished);
  plan();
  next();
}

bool TransferTask::hangs() const {
  return writingSince_ && steadyNow() >= *writingSince_ + kHangsAfter;
}

void TransferTask::noteWriting() { writingSince_ = steadyNow(); }

void TransferTask::next(Millis delay) {
  writingSince_.reset();
  pause_.start(delay, [this] {
    const bool wanted = isWanted();
    if (wanted && !steps_.empty()) {
      current_ = std::move(steps_.front());
      steps_.pop_front();
      return current_();
    }
    if (wanted) report();
    std::exchange(onFinished_, nullptr)();
  });
}

bool TransferTask::repeats(const FileOutcome& outcome) {
  if (outcome.problem.empty() || outcome.final || ++failures_ >= kFileTries) {
    failures_ = 0;
    return false;
  }
  steps_.push_front(current_);
  next(kFileRetryDelay);
  return true;
}

void TransferTask::fetch(FileFetch::Plan plan, std::function<void(Fetched)> then) {
  fetching_ = {plan.source.key.job(), plan.source.peer, plan.request.piece.part};
  plan.wanted = [this] { return isWanted(); };
  plan.done = [this, then = std::move(then)](Fetched fetched) {
    fetchedBytes_ += std::exchange(fetch_, nullptr)->progress().bytes;
    then(std::move(fetched));
    next();
  };
  fetch_ = std::make_shared<FileFetch>(parts_.fetching, std::move(plan));
}

std::optional<TransferStatus> TransferTask::status() const {
  if (!fetch_) return std::nullopt;
  TransferStatus status = fetching_;
  status.bytes = fetch_->progress().bytes;
  status.totalBytes = fetch_->progress().totalBytes;
  return status;
}

void TransferTask::reportProgress() {
  const Copied present = fetch_ ? fetch_->progress() : Copied();
  const Copied all{fetchedBytes_ + present.bytes, fetchedBytes_ + present.totalBytes};
  if (std::exchange(reported_, all) != all) tellProgress(all);
}

}  // namespace ferry
