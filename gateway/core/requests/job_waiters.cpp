#include "gateway/core/requests/job_waiters.h"

namespace ferry {
namespace {

bool isReached(const AwaitJob& wanted, JobState state) {
  const bool started = state != JobState::Pending && state != JobState::Held;
  return (wanted.untilStarted && started) ||
         (wanted.whileIn != JobState::Unset && state != wanted.whileIn);
}

}  // namespace

void JobWaiters::await(RequestId request, const std::string& caller, const AwaitJob& wanted) {
  const JobRef job = normalised(context_, wanted.job);
  const std::optional<JobView> live = lister_.findLive(job);
  if (live && live->array && !job.origin.empty()) {
    turn_.answer(request, Failure{FailureKind::Refused,
                                  "An array can be waited for only at its own cluster"});
  } else if (live && !live->result && !isReached(wanted, live->state)) {
    byJob_[job].emplace(request, Waiter{caller, wanted});
    jobOf_.emplace(request, job);
  } else if (live || ledger_.findEnded(job)) {
    lister_.list(
        request, caller,
        {.jobs = {job}, .reach = ListScope::History, .withDetails = true, .wholeArrays = true});
  } else {
    turn_.answer(request, Failure{FailureKind::NotFound, "No matching job found"});
  }
}

void JobWaiters::forget(RequestId request) {
  const auto awaited = jobOf_.extract(request);
  if (!awaited) return;
  const auto waiters = byJob_.find(awaited.mapped());
  waiters->second.erase(request);
  if (waiters->second.empty()) byJob_.erase(waiters);
}

void JobWaiters::noteProgress(const JobRef& job) {
  const auto waiters = byJob_.extract(job);
  if (!waiters) return;
  for (const auto& [request, waiter] : waiters.mapped()) {
    jobOf_.erase(request);
    await(request, waiter.caller, waiter.wanted);
  }
}

}  // namespace ferry
