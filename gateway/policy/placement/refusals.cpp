#include "gateway/policy/placement/refusals.h"

#include <algorithm>
#include <utility>

namespace ferry {
namespace {

constexpr Millis kFirstDelay = Seconds(1);
constexpr Millis kLongestDelay = Seconds(60);
constexpr Millis kForgetAfter = std::chrono::minutes(10);
// A queue that has taken this many jobs of a class in a row is trusted again.
constexpr std::uint64_t kTrustedAfter = 64;

// Every job that ends at a cluster prompts a retry. But that job may have nothing to do with the
// limit that refuses, and no job's end lifts a limit on dispatches. So after several failed retries
// there is a growing pause before the next.
Millis retryPauseAfter(std::int64_t failedRetries) {
  constexpr std::int64_t kPromptRetries = 8;
  constexpr Millis kStep{500};
  constexpr Millis kLongestPause = Seconds(5);
  return std::clamp(kStep * (failedRetries - kPromptRetries), Millis(0), kLongestPause);
}

}  // namespace

bool passesWithTime(Obstacle obstacle) {
  return obstacle == Obstacle::NoSlots || obstacle == Obstacle::Limit;
}

SteadyTime Refusals::Refusal::nextChange() const {
  const SteadyTime next = delayed ? until : until + kForgetAfter;
  return std::min(next, pausedUntil.value_or(next));
}

void Refusals::countUnanswered(const RefusalKey& key, Sign sign) {
  const auto counter = unanswered_.try_emplace(key).first;
  adjust(counter->second, sign, 1);
  if (counter->second == 0) unanswered_.erase(counter);
}

void Refusals::noteRefused(const RefusalKey& key, Verdict verdict, SummaryCounters changes,
                           SteadyTime now) {
  const auto [entry, first] = refusals_.try_emplace(key);
  Refusal& refusal = entry->second;
  const bool again = refusal.delay > Millis(0) && verdict.obstacle == Obstacle::Limit;
  const std::int64_t failures =
      again ? refusal.failedRetries +
                  (changes.capacityGeneration > refusal.changes.capacityGeneration ? 1 : 0)
            : 0;
  // Jobs that were sent together come back together, and count as one refusal.
  if (first || !refusal.delayed)
    refusal.delay = std::clamp(2 * refusal.delay, kFirstDelay, kLongestDelay);
  refusal = {.verdict = std::move(verdict),
             .changes = changes,
             .until = now + refusal.delay,
             .delay = refusal.delay,
             .failedRetries = failures};
  if (const Millis pause = retryPauseAfter(failures); pause > Millis(0))
    refusal.pausedUntil = now + pause;
  watch(refusal);
}

void Refusals::noteAccepted(const RefusalKey& key, bool waits) {
  const auto entry = refusals_.find(key);
  if (entry == refusals_.end()) return;
  Refusal& refusal = entry->second;
  // A cluster accepts a job before it launches it, so this does not show that launches work again.
  if (refusal.verdict.obstacle == Obstacle::LaunchFailed) return;
  if (refusal.verdict.obstacle == Obstacle::Limit && waits) return;
  if (refusal.verdict.obstacle == Obstacle::Limit && refusal.delayed) {
    // Each job that ends there makes room under the limit for one job. This job has used that room,
    // so the next would only be refused again.
    ++refusal.generationUsed;
    refusal.until -= std::max(refusal.delay - kFirstDelay, Millis(0));
    watch(refusal);
  }
  refusal.delay = {};
  refusal.pausedUntil.reset();
  if (++refusal.probes > kTrustedAfter) refusals_.erase(entry);
}

void Refusals::noteRan(const RefusalKey& key, bool toItsEnd) {
  const auto entry = refusals_.find(key);
  if (entry == refusals_.end() || entry->second.verdict.obstacle != Obstacle::LaunchFailed) return;
  if (toItsEnd || !entry->second.losesJobs) refusals_.erase(entry);
}

void Refusals::retry(std::string_view cluster) {
  for (auto& [key, refusal] : refusals_) {
    if (key.cluster == cluster) refusal.delayed = false;
  }
}

const Verdict* Refusals::inForce(std::string_view cluster, std::string_view queue,
                                 const JobClass& jobClass, SummaryCounters changes) const {
  if (refusals_.empty()) return nullptr;
  const RefusalKey key{std::string(cluster), std::string(queue), jobClass};
  const auto entry = refusals_.find(key);
  if (entry == refusals_.end()) return nullptr;
  const Refusal& refusal = entry->second;
  const bool changed =
      passesWithTime(refusal.verdict.obstacle)
          ? !refusal.pausedUntil && changes.capacityGeneration >
                                        refusal.changes.capacityGeneration + refusal.generationUsed
          : changes.rulesVersion != refusal.changes.rulesVersion;
  const auto unanswered = unanswered_.find(key);
  const bool probing = unanswered != unanswered_.end() && unanswered->second >= refusal.probes;
  return probing || (refusal.delayed && !changed) ? &refusal.verdict : nullptr;
}

const Verdict* Refusals::likelyLimit(const RefusalKey& key, SummaryCounters changes) const {
  const auto entry = refusals_.find(key);
  if (entry == refusals_.end() || entry->second.verdict.obstacle != Obstacle::Limit) return nullptr;
  const Refusal& refusal = entry->second;
  const bool tookOneSince = refusal.delay == Millis(0);
  const bool likely = changes.capacityGeneration <= refusal.changes.capacityGeneration ||
                      (refusal.delayed && !tookOneSince);
  return likely ? &refusal.verdict : nullptr;
}

bool Refusals::expire(SteadyTime now) {
  if (!deadline_ || now < *deadline_) return false;
  deadline_.reset();
  bool ended = false;
  for (auto& [key, refusal] : refusals_) {
    if (refusal.until <= now) ended |= std::exchange(refusal.delayed, false);
    if (refusal.pausedUntil && *refusal.pausedUntil <= now) {
      refusal.pausedUntil.reset();
      ended = true;
    }
  }
  std::erase_if(refusals_,
                [&](const auto& entry) { return entry.second.until + kForgetAfter <= now; });
  for (const auto& [key, refusal] : refusals_) watch(refusal);
  return ended;
}

void Refusals::watch(const Refusal& refusal) {
  const SteadyTime next = refusal.nextChange();
  deadline_ = std::min(deadline_.value_or(next), next);
}

}  // namespace ferry
