#include "gateway/core/executor/attempt_counters.h"

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

// A store that was rewound may have lost what an attempt was given, but its runner still says.
GpuUse gpuUseOf(const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  const std::optional<RunStart>& start = attempt.execution.start;
  if (entry.jobClass->requirement.gpu->count == 0) return {};
  return {attempt.gpus.empty() && start ? start->gpus : *attempt.gpus,
          entry.phase() == Phase::Suspended, entry.jobClass->requirement.gpu->memoryBytes};
}

// What the attempt takes of the hosts, less the GPUs that are counted one by one.
std::shared_ptr<const JobClass> roomTakenBy(const AttemptEntry& entry) {
  if (entry.attempt.gpus.empty()) return entry.jobClass;
  JobClass rest = *entry.jobClass;
  rest.requirement.gpu = {};
  return std::make_shared<const JobClass>(std::move(rest));
}

}  // namespace

// Once old events have been dropped the result is too long, which only brings an extension forward.
Millis timeRun(const Context& context, const Attempt& attempt) {
  if (!attempt.execution.start) return {};
  const WallTime now = context.now().wall;
  Millis run = now - attempt.execution.start->time;
  // A back end's own clock runs on while a user has the job suspended.
  if (!queuesJobs(context.config())) {
    for (const JobEvent& event : attempt.events) {
      if (event.kind == EventKind::Suspended) run -= now - event.time;
      if (event.kind == EventKind::Resumed) run += now - event.time;
    }
  }
  return std::clamp(run, Millis(0), now.time_since_epoch());
}

void AttemptCounters::count(AttemptEntry& entry, Sign sign) {
  const Attempt& attempt = entry.attempt;
  const Phase phase = entry.phase();
  const std::uint32_t tasks = entry.jobClass->tasks;
  LocalCapacity& local = tables_.capacity.local;
  tables_.changes.readvertise();
  if (sign == Sign::Add) countRoom(entry);
  countUse(entry, sign);
  countHold(entry, sign);
  if (holdsSlots(phase)) local.count(gpuUseOf(entry), sign);
  if (holdsSlots(phase)) local.reservations.count(*entry.jobClass, sign);
  if (phase == Phase::Starting && queuesJobs(context_.config())) {
    QueueLoad& load = local.loadOf(attempt.queue);
    (isOwn(context_, attempt) ? load.ownInBackend : load.receivedInBackend).count(sign, tasks);
  }
  // JobTable does the rest for this cluster's own jobs.
  if (isOwn(context_, attempt)) return;
  JobCounts::JobExchange& traffic = tables_.jobCounts.clusters[attempt.key.origin];
  adjust(isOver(phase) ? traffic.uncollected : traffic.received, sign, 1);
  if (isOver(phase)) return;
  const JobState state = unfinishedState(phase, attempt.intent);
  tables_.jobCounts.count(*entry.jobClass, state, sign);
  tables_.jobCounts.countReceived(state, sign);
  if (holdsSlots(phase)) return;
  if (phase == Phase::Unset) adjust(promisedSlots_, sign, tasks);
  const InputProgress& inputs = entry.drive.inputs;
  if (entry.isStaging() && inputs.isPromised) return adjust(promisedToInputs_, sign, tasks);
  if (entry.isStaging() && inputs.isExpected)
    adjust(awaitingSlowInputs_[entry.jobClass->user], sign, tasks);
  QueueLoad& load = local.loadOf(attempt.queue);
  (entry.jobClass->reservation.empty() ? load.held : load.forReservations).count(sign, tasks);
}

std::uint64_t AttemptCounters::slotsAwaitedByInputs(const std::string& account) const {
  const auto slow = awaitingSlowInputs_.find(account);
  return promisedToInputs_ + (slow == awaitingSlowInputs_.end() ? 0 : slow->second);
}

void AttemptCounters::countUse(const AttemptEntry& entry, Sign sign) {
  if (!holdsSlots(entry.phase())) return;
  tables_.limits.count({Stage::Running, entry.jobClass.get()}, sign);
  if (!isOwn(context_, entry.attempt))
    tables_.shares.count({entry.jobClass.get(), false, startTimeOf(entry.attempt.execution)}, sign);
}

void AttemptCounters::countHold(AttemptEntry& entry, Sign sign) {
  LocalCapacity& local = tables_.capacity.local;
  if (entry.hold) local.holds.count(*std::exchange(entry.hold, std::nullopt), Sign::Remove);
  const Execution& execution = entry.attempt.execution;
  const bool takesRoom = holdsSlots(execution.phase) || execution.phase == Phase::Unset;
  if (sign == Sign::Remove || !takesRoom || queuesJobs(context_.config()) ||
      !entry.jobClass->reservation.empty())
    return;
  Seconds limit = execution.extension
                      ? std::max(execution.extension->limit(), entry.drive.runner.extendTo)
                      : entry.jobClass->limits.runTime;
  // Nobody can tell when a suspended job will end.
  if (execution.phase == Phase::Suspended) limit = Seconds(0);
  // The real host is not known yet while the store is being loaded.
  const HostClass host{.hosts = 1, .slots = context_.config().slots};
  entry.hold = holdOf(*entry.jobClass, {&host, 1},
                      context_.now().wall - timeRun(context_, entry.attempt), limit);
  local.holds.count(*entry.hold, Sign::Add);
}

// Taking a job out of a pool of hosts is costly, so unlike the other counters this one moves only
// when the answer changes.
void AttemptCounters::countRoom(AttemptEntry& entry) {
  const Phase phase = entry.phase();
  const bool counts =
      holdsSlots(phase) && (!queuesJobs(context_.config()) || phase == Phase::Starting ||
                            notInBackendFigures_.contains(entry.attempt.key));
  if (counts == entry.countedIn.has_value()) return;
  if (counts) entry.countedIn = context_.backendQueueOf(entry.attempt.queue);
  tables_.capacity.local.count(*entry.countedIn, roomTakenBy(entry),
                               counts ? Sign::Add : Sign::Remove);
  if (!counts) entry.countedIn.reset();
}

}  // namespace ferry
