// The counters that follow an attempt: room, limits, shares, holds and its queue position.
#include <algorithm>
#include <utility>

#include "gateway/core/executor/executor.h"
#include "gateway/core/peers/quarantine.h"
#include "gateway/policy/placement/demand.h"

namespace ferry {

void Executor::count(Entry& entry, Sign sign) {
  const Attempt& attempt = entry.attempt;
  const Phase phase = attempt.execution.phase;
  const std::uint32_t tasks = entry.jobClass->tasks;
  context_.offerChanged = true;
  if (sign == Sign::Add) countRoom(entry);
  countUse(entry, sign);
  countHold(entry, sign);
  if (holdsSlots(phase)) context_.capacity.local.reservations.count(*entry.jobClass, sign);
  if (phase != Phase::Starting) {
    queued_.erase(attempt.key);
  } else if (queuesJobs(context_.config())) {
    QueueLoad& load = context_.capacity.local.loadOf(attempt.queue);
    (isOwn(attempt) ? load.ownInBackend : load.receivedInBackend).count(sign, tasks);
  }
  // This cluster's own jobs are counted as jobs, by their origin.
  if (isOwn(attempt)) return;
  JobCounts::Traffic& traffic = context_.jobCounts.clusters[attempt.key.origin];
  adjust(isOver(phase) ? traffic.uncollected : traffic.received, sign, 1);
  if (isOver(phase)) return;
  context_.jobCounts.count(*entry.jobClass, unfinishedState(phase, attempt.intent), sign);
  if (holdsSlots(phase)) return;
  if (phase == Phase::Unset) adjust(promisedSlots_, sign, tasks);
  QueueLoad& load = context_.capacity.local.loadOf(attempt.queue);
  (entry.jobClass->reservation.empty() ? load.held : load.forReservations).count(sign, tasks);
  countInBacklog(entry, sign);
}

void Executor::countUse(const Entry& entry, Sign sign) {
  const Execution& execution = entry.attempt.execution;
  if (!holdsSlots(execution.phase)) return;
  context_.limits.count({Stage::Running, entry.jobClass.get()}, sign);
  if (!isOwn(entry.attempt))
    context_.shares.count({entry.jobClass.get(), false, startTimeOf(execution)}, sign);
}

// Nobody can tell when a suspended job will end.
void Executor::countHold(Entry& entry, Sign sign) {
  LocalCapacity& local = context_.capacity.local;
  if (entry.hold) local.holds.count(*std::exchange(entry.hold, std::nullopt), Sign::Remove);
  const Execution& execution = entry.attempt.execution;
  const bool takesRoom = holdsSlots(execution.phase) || execution.phase == Phase::Unset;
  if (sign == Sign::Remove || !takesRoom || queuesJobs(context_.config()) ||
      !entry.jobClass->reservation.empty())
    return;
  const Seconds limit = execution.extension
                            ? std::max(execution.extension->limit(), entry.drive.extendTo)
                            : entry.jobClass->limits.runTime;
  // The hosts may not be known yet, when the store is being loaded.
  const HostClass host{.hosts = 1, .slots = context_.config().slots};
  entry.hold = holdOf(*entry.jobClass, {&host, 1}, context_.now.wall - timeRun(entry.attempt),
                      execution.phase == Phase::Suspended ? Seconds(0) : limit);
  local.holds.count(*entry.hold, Sign::Add);
}

// Slurm and LSF count a job themselves, from the first look at their hosts after its start. Taking
// a job out of a pool is costly, so unlike the other counters this one moves only when it must.
void Executor::countRoom(Entry& entry) {
  const Attempt& attempt = entry.attempt;
  const Phase phase = attempt.execution.phase;
  const bool counts =
      holdsSlots(phase) && (!queuesJobs(context_.config()) || phase == Phase::Starting ||
                            justStarted_.contains(attempt.key));
  if (counts == entry.countedIn.has_value()) return;
  if (counts) entry.countedIn = context_.backendQueueOf(attempt.queue);
  context_.capacity.local.count(*entry.countedIn, entry.jobClass,
                                counts ? Sign::Add : Sign::Remove);
  if (!counts) entry.countedIn.reset();
}

void Executor::countInBacklog(Entry& entry, Sign sign) {
  const Attempt& attempt = entry.attempt;
  if (std::exchange(entry.inBacklog, false)) {
    context_.backlog.remove(attempt.key.origin, *entry.jobClass, entry.position);
    byArrival_.erase(entry.position.arrival);
  }
  if (sign == Sign::Add && attempt.execution.phase == Phase::Waiting &&
      attempt.intent == Intent::Run && !attempt.mayHaveRun && trusts(attempt)) {
    entry.inBacklog = true;
    entry.jobClass = context_.backlog.add(attempt.key.origin, entry.jobClass, entry.position);
    byArrival_[entry.position.arrival] = &entry;
  }
}

void Executor::recountLimits() {
  for (const auto& [key, entry] : entries_) countUse(entry, Sign::Add);
}

}  // namespace ferry
