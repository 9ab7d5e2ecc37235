#include "gateway/core/scheduling/queue_windows.h"

#include <utility>

#include "gateway/core/state/queue_control.h"

namespace ferry {

void QueueWindows::follow() {
  Rules& rules = context_.rules;
  const std::chrono::minutes minute =
      syntax::minuteOfWeek(context_.now.wall, context_.now.utcOffset);
  if (minute == minute_ && rules.config == config_) return;
  minute_ = minute;
  const bool first = std::exchange(config_, rules.config) == nullptr;
  std::set<std::string, std::less<>> outside;
  std::set<std::string, std::less<>> paused;
  hasWindows_ = false;
  for (const QueueConfig& queue : config_->queues) {
    const QueuePolicy& policy = queue.policy;
    hasWindows_ |= !policy.runWindows.empty() || !policy.dispatchWindows.empty();
    if (!isOpen(policy.runWindows, minute)) paused.insert(queue.name);
    if (paused.contains(queue.name) || !isOpen(policy.dispatchWindows, minute))
      outside.insert(queue.name);
  }
  // Before a restart, jobs may have been paused by a window that is gone.
  if (std::exchange(rules.pausedQueues, paused) != paused || first) {
    origin_.followRunWindows();
    executor_.followRunWindows();
  }
  if (std::exchange(rules.outsideWindow, outside) != outside)
    followQueueStates(context_, origin_, executor_);
}

std::optional<SteadyTime> QueueWindows::deadline() const {
  if (!hasWindows_) return std::nullopt;
  return context_.now.steady + syntax::untilNextMinute(context_.now.wall);
}

}  // namespace ferry
