#include "gateway/core/state/scheduling_tables.h"

#include <utility>

namespace ferry {

Backlog SchedulingTables::makeBacklog() const {
  return Backlog{
      [this](const JobClass& jobClass) { return standingOf(context_.config(), jobClass); }};
}

void SchedulingTables::charge(const ShareUse& use, const RunResult& result, Ledger& ledger) {
  if (std::optional<PastUse> past = shares.charge(use, result, context_.now().wall))
    ledger.write(std::move(*past));
}

void SchedulingTables::restartCounting() {
  backlogWaits.noteNewRules();
  recallableWaits.noteNewRules();
  limits.restart();
  shares.clear();
  dispatches.recountLimits();
  recalls.recountLimits();
}

void SchedulingTables::expire() {
  const SteadyTime now = context_.now().steady;
  if (shares.isBehind()) {
    shares.catchUp();
    if (!shares.isBehind()) changes.reschedule();
  }
  if (refusals.expire(now)) changes.reschedule();
  if (capacity.sight.expire(now)) changes.reschedule();
  if (recalls.expire(now)) changes.noteRoomChange();
  if (dispatches.expire(now)) changes.noteRoomChange();
}

}  // namespace ferry
