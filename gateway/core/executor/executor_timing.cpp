// What the passing of time does to an attempt: its run limit, its window and its reservation.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/core/executor/executor.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// A limit is decided on this long before it is up, so that the runner hears in time.
constexpr Millis kLongestLead = std::chrono::minutes(1);
constexpr Millis kRetryExtension = Seconds(2);

}  // namespace

// A back end's clock runs on while a user has the job suspended. Once old events have been dropped
// this is too long, which only brings an extension forward.
Millis Executor::timeRun(const Attempt& attempt) const {
  if (!attempt.execution.start) return {};
  const WallTime now = context_.now.wall;
  Millis run = now - attempt.execution.start->time;
  for (const JobEvent& event : attempt.events) {
    if (queuesJobs(context_.config())) break;
    if (event.kind == EventKind::Suspended) run -= now - event.time;
    if (event.kind == EventKind::Resumed) run += now - event.time;
  }
  return std::clamp(run, Millis(0), now.time_since_epoch());
}

std::optional<Millis> Executor::timeToDecide(const Entry& entry) const {
  const Execution& execution = entry.attempt.execution;
  const bool runs =
      queuesJobs(context_.config()) ? isAlive(execution.phase) : execution.phase == Phase::Running;
  if (!runs || !execution.extension || execution.extension->last ||
      entry.drive.extendTo > Seconds(0))
    return std::nullopt;
  const QueueConfig* queue = context_.config().findQueue(entry.attempt.queue);
  Millis lead = kLongestLead;
  if (queue != nullptr && queue->policy.extendable)
    lead = std::min(
        lead,
        Millis(std::min(queue->policy.extendable->base, queue->policy.extendable->increment)) / 2);
  return execution.extension->granted - lead - timeRun(entry.attempt);
}

void Executor::watchRunLimit(const Entry& entry, Millis atLeast) {
  if (const std::optional<Millis> left = timeToDecide(entry))
    limitsDue_.emplace(context_.now.steady + std::max({*left, atLeast, Millis(1)}),
                       entry.attempt.key);
}

void Executor::extendRunLimits() {
  while (!limitsDue_.empty() && limitsDue_.begin()->first <= context_.now.steady) {
    const auto entry = entries_.find(limitsDue_.extract(limitsDue_.begin()).value().second);
    if (entry == entries_.end()) continue;
    if (timeToDecide(entry->second).value_or(Millis(1)) <= Millis(0)) {
      decideRunLimit(entry->second);
    } else {
      watchRunLimit(entry->second);
    }
  }
}

// A back end makes its own plans, so there any job that would be planned and waits counts.
bool Executor::isInTheWay(const Entry& entry, const QueueConfig& queue, Seconds more) const {
  const Config& config = context_.config();
  const std::int32_t priority = config.leaderOf(queue).priority;
  if (entry.hold && entry.hold->until != WallTime()) {
    Hold longer = *entry.hold;
    longer.from = std::exchange(longer.until, longer.until + more);
    return context_.plans.needs(longer, priority);
  }
  return std::ranges::any_of(queued_, [&](const AttemptKey& key) {
    const JobClass& jobClass = *entries_.at(key).jobClass;
    const QueueConfig* theirs = config.findQueue(jobClass.queue);
    return theirs != nullptr && config.leaderOf(*theirs).priority >= priority &&
           planRuleFor(config, *theirs, jobClass).on;
  });
}

void Executor::decideRunLimit(Entry& entry) {
  Execution execution = entry.attempt.execution;
  Extension& extension = *execution.extension;
  const QueueConfig* queue = context_.config().findQueue(entry.attempt.queue);
  const Seconds own = entry.jobClass->limits.runTime;
  if (queue != nullptr && queue->policy.extendable) {
    Seconds more = queue->policy.extendable->increment;
    if (own > Seconds(0)) more = std::min(more, own - extension.limit());
    if (!isInTheWay(entry, *queue, more)) {
      entry.drive.extendTo = extension.limit() + more;
      countHold(entry, Sign::Add);  // The next decision must reckon with this one.
      return drive(entry);
    }
  }
  extension.last = true;
  context_.inform(fmt::format("the run limit of job {} is extended no further",
                              toString(entry.attempt.key.job())),
                  attemptSubject(entry.attempt.key, context_.cluster(), ""));
  enter(entry, std::move(execution));
}

// Time counts as granted only once the runner and the back end have it.
void Executor::observeExtension(Entry& entry, const Observation& observation) {
  const Seconds limit = std::exchange(entry.drive.extendTo, Seconds(0));
  if (!observation.problem.empty()) {
    context_.warn(fmt::format("cannot extend the run limit of job {}: {}",
                              toString(entry.attempt.key.job()), observation.problem),
                  attemptSubject(entry.attempt.key, context_.cluster(), ""));
    countHold(entry, Sign::Add);
    return watchRunLimit(entry, kRetryExtension);
  }
  Execution execution = entry.attempt.execution;
  if (!execution.extension) return;
  Extension& extension = *execution.extension;
  extension.granted = limit - extension.grace;
  // At its own limit a job ends like any other.
  if (limit == entry.jobClass->limits.runTime) extension = {.granted = limit, .last = true};
  enter(entry, std::move(execution));
}

bool Executor::isPaused(const Attempt& attempt) const {
  return attempt.paused || context_.rules.pausedQueues.contains(attempt.queue);
}

void Executor::followRunWindows() {
  for (auto& [key, entry] : entries_) {
    if (isAlive(entry.attempt.execution.phase)) drive(entry);
  }
}

void Executor::followReservations() {
  const LocalCapacity& local = context_.capacity.local;
  for (auto& [key, entry] : entries_) {
    const Phase phase = entry.attempt.execution.phase;
    const Reservations::Entry* reservation =
        local.reservations.find(reservationId(*entry.jobClass));
    if (reservation == nullptr || reservation->isOn) continue;
    if (isAlive(phase) || entry.isAboutToRun()) {
      if (reservation->record.spec.open || entry.attempt.intent == Intent::Kill) continue;
      entry.drive.outlivedReservation = true;
      follow(entry, {.intent = Intent::Kill, .reason = EndReason::Admin}, true);
    } else if (phase == Phase::Starting) {
      entry.drive.refusal = local.reservations.whyNot(context_.rules, *entry.jobClass,
                                                      local.allHosts(context_.config()));
      drive(entry);
    }
  }
  rulesChanged();
}

}  // namespace ferry
