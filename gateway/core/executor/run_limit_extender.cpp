#include "gateway/core/executor/run_limit_extender.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

// A limit is decided on this long before it is up, so that the runner hears in time.
constexpr Millis kLongestLead = std::chrono::minutes(1);
constexpr Millis kRetryExtension = Seconds(2);

}  // namespace

std::optional<Millis> RunLimitExtender::timeToDecide(const AttemptEntry& entry) const {
  const std::optional<Extension>& extension = entry.attempt.execution.extension;
  const bool clockRuns =
      queuesJobs(context_.config()) ? isAlive(entry.phase()) : entry.phase() == Phase::Running;
  if (!clockRuns || !extension || extension->last || entry.drive.runner.extendTo > Seconds(0))
    return std::nullopt;
  const QueueConfig* queue = context_.config().findQueue(entry.attempt.queue);
  Millis lead = kLongestLead;
  if (queue != nullptr && queue->policy.extendable) {
    const Millis shortestGrant =
        std::min(queue->policy.extendable->base, queue->policy.extendable->increment);
    lead = std::min(lead, shortestGrant / 2);
  }
  return extension->granted - lead - timeRun(context_, entry.attempt);
}

void RunLimitExtender::watch(const AttemptEntry& entry, Millis atLeast) {
  if (const std::optional<Millis> left = timeToDecide(entry))
    due_.emplace(context_.now().steady + std::max({*left, atLeast, Millis(1)}), entry.attempt.key);
}

void RunLimitExtender::decideDue() {
  for (const AttemptKey& key : lifecycle_.takeExtendable()) {
    if (const AttemptEntry* entry = attempts_.find(key)) watch(*entry);
  }
  while (!due_.empty() && due_.begin()->first <= context_.now().steady) {
    AttemptEntry* entry = attempts_.find(due_.extract(due_.begin()).value().second);
    if (entry == nullptr) continue;
    if (timeToDecide(*entry).value_or(Millis(1)) <= Millis(0)) {
      decide(*entry);
    } else {
      watch(*entry);
    }
  }
}

bool RunLimitExtender::isInTheWay(const AttemptEntry& entry, const QueueConfig& queue,
                                  Seconds more) const {
  const Config& config = context_.config();
  const std::int32_t priority = config.leaderOf(queue).priority;
  if (entry.hold && entry.hold->until != WallTime()) {
    ResourceHold extra = *entry.hold;
    extra.from = std::exchange(extra.until, extra.until + more);
    return tables_.plans.needs(extra, priority);
  }
  // A back end that queues jobs makes its own plans, so any job there that Ferry would plan for
  // counts.
  return std::ranges::any_of(attempts_.inBackendQueue(), [&](const AttemptKey& key) {
    const JobClass& jobClass = *attempts_.all().at(key).jobClass;
    const QueueConfig* theirs = config.findQueue(jobClass.queue);
    return theirs != nullptr && config.leaderOf(*theirs).priority >= priority &&
           planRuleFor(config, *theirs, jobClass).on;
  });
}

void RunLimitExtender::decide(AttemptEntry& entry) {
  const AttemptKey& key = entry.attempt.key;
  Execution execution = entry.attempt.execution;
  Extension& extension = *execution.extension;
  const QueueConfig* queue = context_.config().findQueue(entry.attempt.queue);
  if (queue != nullptr && queue->policy.extendable) {
    Seconds more = queue->policy.extendable->increment;
    if (const Seconds own = entry.jobClass->limits.runTime; own > Seconds(0))
      more = std::min(more, own - extension.limit());
    if (!isInTheWay(entry, *queue, more)) {
      entry.drive.runner.extendTo = extension.limit() + more;
      // The decision on the next job must already see this one's longer hold.
      attempts_.counters().countHold(entry, Sign::Add);
      return driver_.drive(entry);
    }
  }
  extension.last = true;
  turn_.inform(fmt::format("the run limit of job {} is extended no further", toString(key.job())),
               attemptSubject(key, context_.cluster(), ""));
  lifecycle_.enter(entry, std::move(execution));
}

void RunLimitExtender::extended(AttemptEntry& entry, const std::string& problem) {
  const AttemptKey& key = entry.attempt.key;
  const Seconds limit = std::exchange(entry.drive.runner.extendTo, Seconds(0));
  if (!problem.empty()) {
    turn_.warn(
        fmt::format("cannot extend the run limit of job {}: {}", toString(key.job()), problem),
        attemptSubject(key, context_.cluster(), ""));
    attempts_.counters().countHold(entry, Sign::Add);
    return watch(entry, kRetryExtension);
  }
  Execution execution = entry.attempt.execution;
  if (!execution.extension) return;
  Extension& extension = *execution.extension;
  extension.granted = limit - extension.grace;
  // At its own limit a job ends like any other, with no grace and no requeue.
  if (limit == entry.jobClass->limits.runTime) extension = {.granted = limit, .last = true};
  lifecycle_.enter(entry, std::move(execution));
}

std::optional<SteadyTime> RunLimitExtender::deadline() const {
  if (due_.empty()) return std::nullopt;
  return due_.begin()->first;
}

}  // namespace ferry
