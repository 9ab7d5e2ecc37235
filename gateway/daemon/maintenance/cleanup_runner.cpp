#include "gateway/daemon/maintenance/cleanup_runner.h"

#include <fmt/core.h>

#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

constexpr std::size_t kCleanupsPerRound = 256;
// The pause lets clean-up tasks accumulate, so that several share one commit.
constexpr Millis kBetweenRounds{500};
constexpr Seconds kRetryAfter = std::chrono::hours(1);

}  // namespace

void CleanupRunner::committed(std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (const auto* cleanup = std::get_if<CleanupTask>(&change))
      firstDue_ = std::min(firstDue_.value_or(cleanup->due), cleanup->due);
  }
  // A round is started only from here, after a commit, so that the tasks of the previous round have
  // left the store and are not done twice.
  if (firstDue_ && unfinished_ == 0 && !timer_.running()) {
    timer_.start(behind_ ? Millis(0) : kBetweenRounds, [this] { doRound(); });
  }
}

void CleanupRunner::doRound() {
  const WallTime now = core_->retentionTime();
  behind_ = false;
  if (!firstDue_ || *firstDue_ > now) return;
  std::size_t taken = 0;
  store_.scanCleanups(*std::exchange(firstDue_, std::nullopt), [&](CleanupTask&& cleanup) {
    behind_ = taken++ == kCleanupsPerRound;
    if (behind_ || cleanup.due > now) {
      firstDue_ = cleanup.due;
      return false;
    }
    const bool inUseAgain =
        cleanup.kind == CleanupKind::RemoveAttemptFolder && core_->hasAttempt(cleanup.key);
    if (cleanup.kind == CleanupKind::Unlist || cleanup.kind == CleanupKind::Forget || inUseAgain) {
      core_->cleanupDone(std::move(cleanup));
    } else {
      remove(cleanup);
    }
    return true;
  });
}

void CleanupRunner::remove(const CleanupTask& cleanup) {
  ++unfinished_;
  driver_.remove(cleanup, [this, cleanup](const FileOutcome& outcome) {
    --unfinished_;
    if (outcome.problem.empty()) return core_.batched().cleanupDone(cleanup);
    log_.warn(fmt::format("cannot clean up after {}: {}; trying again in an hour",
                          attemptName(cleanup.key), outcome.problem),
              attemptSubject(cleanup.key, cluster_, ""));
    core_->cleanupFailed(cleanup, wallNow() + kRetryAfter);
  });
}

}  // namespace ferry
