// What changing a waiting job needs of its origin.
#include "gateway/core/origin/origin.h"

namespace ferry {

void Origin::rewrite(JobKey key, const std::function<void(Job&)>& change) {
  Job& job = own(key);
  Job changed = job;
  change(changed);
  const bool renamed = changed.spec.name != job.spec.name || changed.spec.named != job.spec.named;
  if (renamed) indexName(job, true);
  update(job, [&] { job = std::move(changed); });
  if (renamed) indexName(job);
  context_.roomChanged = true;
}

bool Origin::callBack(const Job& job) {
  // Any other intent brings the job back by itself.
  if (!job.placement || hasStarted(phaseOf(job)) || job.intent != Intent::Run || job.adopted)
    return false;
  tellExecutor(job, {.intent = Intent::Recall});
  return true;
}

void Origin::followStoppedQueues() {
  for (const auto& [attempt, key] : placed_) {
    const Job& job = jobs_.at(key);
    if (context_.rules.startsNothing(job.spec.jobClass->queue) ||
        context_.rules.drainedPeers.contains(job.placement->cluster))
      callBack(job);
  }
}

void Origin::followRunWindows() {
  std::vector<JobKey> changed;
  for (const auto& [attempt, key] : placed_) {
    const Job& job = jobs_.at(key);
    if (isForwarded(job) && phaseOf(job) != Phase::Ended &&
        job.placement->paused != context_.rules.pausedQueues.contains(job.spec.jobClass->queue))
      changed.push_back(key);
  }
  for (const JobKey key : changed) {
    Job& job = jobs_.at(key);
    Placement placement = *job.placement;
    placement.paused = !placement.paused;
    update(job, [&] { job.placement = std::make_shared<const Placement>(std::move(placement)); });
    // That asks nothing else of a job that has started.
    tellExecutor(job, {.intent = Intent::Recall});
  }
}

void Origin::withhold(JobKey key, Sign sign) {
  const auto first = jobs_.lower_bound(key);
  const auto last = key.index == 0 ? jobs_.lower_bound({key.id.next()}) : jobs_.upper_bound(key);
  for (auto job = first; job != last; ++job) countInBacklog(job->second, Sign::Remove);
  if (sign == Sign::Add) {
    withheld_.insert(key);
    // The scheduler may be in the middle of a pass, and must not meet the array again.
    if (const auto active = activeElements_.find(key.id);
        active != activeElements_.end() && key.index == 0)
      setPosition(active->second, nullptr);
  } else {
    withheld_.erase(withheld_.find(key));
  }
  for (auto job = first; job != last; ++job) countInBacklog(job->second, Sign::Add);
  context_.roomChanged = true;
}

}  // namespace ferry
