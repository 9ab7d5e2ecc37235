#include "gateway/core/origin/change_log.h"

#include <algorithm>

namespace ferry {
namespace {

using Microseconds = std::chrono::duration<std::uint64_t, std::micro>;

constexpr Microseconds kChangesKeptFor = std::chrono::days(1);
// A trim may delete several times as many records, so it keeps up.
constexpr std::uint32_t kTurnsPerTrim = DropStateChanges::kMostRecords / 4;

StateChange endOf(const JobView& job) {
  const bool hasCode = job.result && job.result->hasExitCode;
  return {.job = {job.ref.id, job.ref.index},
          .user = job.spec.jobClass->user,
          .state = job.state,
          .cluster = job.placement ? job.placement->cluster : "",
          .exitCode = hasCode ? std::optional(job.result->exitCode) : std::nullopt};
}

}  // namespace

void ChangeLog::flush(std::vector<StateChange> changes) {
  // An end that the same turn has undone comes before the change that undid it.
  std::vector<StateChange> all;
  for (const Change& change : ledger_.changes()) {
    const auto* ended = std::get_if<AddHistory>(&change);
    if (ended != nullptr && ended->job.ref.origin.empty()) all.push_back(endOf(ended->job));
  }
  std::ranges::move(changes, std::back_inserter(all));
  if (all.empty()) return;

  const WallTime now = context_.now().wall;
  const EventId byClock{Microseconds(std::max(now, WallTime()).time_since_epoch()).count()};
  StateChanges record{last_, std::max(last_.next(), byClock), now, std::move(all)};
  last_ = record.last();
  ledger_.write(std::move(record));
  if (turnsUntilTrim_-- > 0) return;
  turnsUntilTrim_ = kTurnsPerTrim;
  ledger_.write(DropStateChanges{{last_.value - std::min(last_.value, kChangesKeptFor.count())}});
}

}  // namespace ferry
