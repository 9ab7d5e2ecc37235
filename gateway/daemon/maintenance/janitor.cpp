#include "gateway/daemon/maintenance/janitor.h"

#include <fmt/core.h>

#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

constexpr std::size_t kChoresPerRound = 256;
// Chores gather between rounds, so that they share commits.
constexpr Millis kBetweenRounds{500};
constexpr Seconds kRetryAfter = std::chrono::hours(1);

}  // namespace

void Janitor::committed(std::span<const Change> changes) {
  for (const Change& change : changes) {
    if (const auto* chore = std::get_if<Chore>(&change))
      firstDue_ = std::min(firstDue_.value_or(chore->due), chore->due);
  }
  // A round starts only from here, when the last one's chores are known to have left the store.
  if (firstDue_ && unfinished_ == 0 && !timer_.running()) {
    timer_.start(behind_ ? Millis(0) : kBetweenRounds, [this] { doRound(); });
  }
}

void Janitor::doRound() {
  const WallTime now = core_->retentionTime();
  behind_ = false;
  if (!firstDue_ || *firstDue_ > now) return;
  std::size_t taken = 0;
  store_.scanChores(*std::exchange(firstDue_, std::nullopt), [&](Chore&& chore) {
    behind_ = taken++ == kChoresPerRound;
    if (behind_ || chore.due > now) {
      firstDue_ = chore.due;
      return false;
    }
    const bool inUseAgain =
        chore.kind == ChoreKind::RemoveAttemptFolder && core_->hasAttempt(chore.key);
    if (chore.kind == ChoreKind::Unlist || chore.kind == ChoreKind::Forget || inUseAgain) {
      core_->choreDone(std::move(chore));
    } else {
      remove(chore);
    }
    return true;
  });
}

void Janitor::remove(const Chore& chore) {
  ++unfinished_;
  site_.remove(chore, [this, chore](const FileOutcome& outcome) {
    --unfinished_;
    if (outcome.problem.empty()) return core_.unhurried().choreDone(chore);
    log_.warn(fmt::format("cannot clean up after {}: {}; trying again in an hour",
                          attemptName(chore.key), outcome.problem),
              attemptSubject(chore.key, cluster_, ""));
    core_->choreFailed(chore, wallNow() + kRetryAfter);
  });
}

}  // namespace ferry
