#include "gateway/core/requests/wait_explainer.h"

#include <algorithm>

#include "gateway/core/executor/attempt_views.h"
#include "gateway/policy/placement/explanation.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// The peer's reason that names the job, or else one that it gave for a job like it.
std::optional<Verdict> reasonFor(const Job& job, const std::vector<WaitReason>& reasons) {
  const JobClass& jobClass = *job.spec.jobClass;
  const WaitReason* alike = nullptr;
  for (const WaitReason& given : reasons) {
    if (given.user != jobClass.user || given.project != jobClass.project ||
        given.tasks != jobClass.tasks || given.verdict.queue != job.placement->queue) {
      continue;
    }
    if (std::ranges::find(given.jobs, job.id) != given.jobs.end()) return given.verdict;
    if (alike == nullptr) alike = &given;
  }
  if (alike == nullptr) return std::nullopt;
  Verdict verdict = alike->verdict;
  verdict.plannedStart = {};
  verdict.inputs = {};
  return verdict;
}

// What the job's history says of the failure for which it is held or paused.
std::string lastFailure(const Job& job) {
  const auto last =
      std::find_if(job.events->rbegin(), job.events->rend(), [](const JobEvent& event) {
        return event.kind == EventKind::Requeued || event.kind == EventKind::HeldAfterFailures;
      });
  return last == job.events->rend() ? "" : last->text;
}

// The cause for an array, or for an element, that the array's own state keeps out of the backlog.
Cause causeWithinArray(const Job& job) {
  if (job.intent == Intent::Kill) return Cause::BeingKilled;
  return job.elements && job.elements->inside == 0 ? Cause::ElementsDiffer : Cause::ArrayLimit;
}

}  // namespace

std::vector<Verdict> WaitExplainer::verdictsFor(const Job& job, Cache& cache) const {
  const JobClass& jobClass = *job.spec.jobClass;
  const auto here = [&](Verdict verdict) {
    return withPlace(std::move(verdict), context_.cluster(), jobClass.queue);
  };
  if (std::optional<Verdict> verdict = whyNotReady(job)) return {here(std::move(*verdict))};
  std::vector<Verdict> verdicts;
  if (job.placement) {
    verdicts.push_back(whyPlacedJobWaits(job));
    // Other clusters matter only if the job could still be recalled to one of them.
    if (phaseOf(job) != Phase::Waiting || tables_.recalls.contains(job.key())) return verdicts;
  }
  if (quarantine_.holds(job.id)) {
    verdicts.push_back(here(quarantine_.why()));
    return verdicts;
  }
  if (!job.placement && context_.rules().startsNothing(jobClass.queue)) {
    return {explain(context_.config(), jobClass,
                    {.cluster = context_.cluster(),
                     .queue = jobClass.queue,
                     .obstacle = Obstacle::QueueInactive,
                     .stopCause = context_.rules().stopCauseOf(jobClass.queue)})};
  }
  if (jobs_.arrays().isHeldByLimit(job)) return {here(because(causeWithinArray(job)))};
  addRoutes(job, cache, verdicts);
  return verdicts;
}

std::optional<Verdict> WaitExplainer::whyNotReady(const Job& job) const {
  if (job.intent == Intent::Stop) {
    if (job.heldFor == Cause::Unlisted) return because(Cause::HeldByUser);
    return because(job.heldFor, lastFailure(job));
  }
  if (!job.gate) return std::nullopt;
  if (job.gate->beginCause != Cause::Unlisted)
    return because(job.gate->beginCause, lastFailure(job));
  return dependencies_.whyClosed(job);
}

Verdict WaitExplainer::whyPlacedJobWaits(const Job& job) const {
  const Placement& placement = *job.placement;
  if (const AttemptEntry* own = attempts_.find(placement.key))
    return whyWaiting(context_, tables_, attempts_, *own);
  Verdict verdict = because(Cause::Forwarded);
  if (staleSince(router_, jobs_, job) != WallTime{}) {
    verdict = because(Cause::ForwardedAndDisconnected);
  } else if (tables_.recalls.contains(job.key())) {
    verdict = because(Cause::BeingRecalled);
  } else if (phaseOf(job) == Phase::Waiting) {
    verdict = because(Cause::InRemoteQueue);
    if (const auto given = waitReasons_.find(placement.cluster); given != waitReasons_.end())
      verdict = reasonFor(job, given->second).value_or(verdict);
  }
  return withPlace(std::move(verdict), placement.cluster, placement.queue);
}

void WaitExplainer::addRoutes(const Job& job, Cache& cache, std::vector<Verdict>& verdicts) const {
  const JobClass& jobClass = *job.spec.jobClass;
  const auto [cached, isNew] =
      cache.try_emplace({&jobClass, job.placement ? job.placement->cluster : ""});
  if (isNew) {
    for (const Route& route : job.placement ? dispatcher_.otherRoutes(job)
                                            : routesFor(tables_.placementInputs(), jobClass))
      cached->second.push_back(explain(context_.config(), jobClass, route));
  }
  verdicts.insert(verdicts.end(), cached->second.begin(), cached->second.end());

  for (Verdict& verdict : verdicts) {
    if (job.placement && job.placement->execution.slowInputs && verdict.obstacle == Obstacle::None)
      verdict = withPlace(because(Cause::InputsNearerElsewhere), verdict.cluster, verdict.queue);
  }
  const Plans::Plan* plan = job.placement ? nullptr : tables_.plans.find(positionOf(job));
  if (plan == nullptr) return;
  const auto there = std::ranges::find_if(verdicts, [&](const Verdict& verdict) {
    return verdict.cluster == plan->cluster && verdict.obstacle == Obstacle::NoSlots;
  });
  if (there != verdicts.end()) there->plannedStart = plan->hold.from;
}

WallTime staleSince(const MessageRouter& router, const JobTable& jobs, const Job& job) {
  const auto downSince = [&](std::string_view cluster) {
    const Channel* channel = router.find(cluster);
    return channel == nullptr || channel->up() ? WallTime{} : channel->since();
  };
  if (!job.elements) return job.placement ? downSince(job.placement->cluster) : WallTime{};
  WallTime earliest;
  for (const std::string& executor : jobs.arrays().executorsOf(job.id)) {
    const WallTime since = downSince(executor);
    if (since != WallTime{} && (earliest == WallTime{} || since < earliest)) earliest = since;
  }
  return earliest;
}

}  // namespace ferry
