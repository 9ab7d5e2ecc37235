// Keeps jobs from bouncing between clusters. A cluster that gave a job back is offered no more of
// that job class until something has changed there or a growing delay has passed. It is then probed
// with one job.
#pragma once

#include <map>
#include <optional>

#include "gateway/policy/limits/limits.h"
#include "schema/peer.h"

namespace ferry {

// The jobs of one class that go to one queue of one cluster.
struct RefusalKey {
  std::string cluster;
  std::string queue;
  JobClass jobClass;

  auto operator<=>(const RefusalKey&) const = default;
};

// The counters of an executor's summary that tell when a refusal may be out of date.
struct SummaryCounters {
  std::uint64_t capacityGeneration = 0;
  std::uint64_t rulesVersion = 0;
};

// Whether the obstacle goes away as other jobs end.
bool passesWithTime(Obstacle obstacle);

class Refusals {
 public:
  // Counts the jobs that have been placed and that their executor has not yet answered.
  void countUnanswered(const RefusalKey& key, Sign sign);
  void noteRefused(const RefusalKey& key, Verdict verdict, SummaryCounters changes, SteadyTime now);
  // The cluster has accepted a job. `waits` means that it has queued the job, and not yet started
  // it.
  void noteAccepted(const RefusalKey& key, bool waits);
  // Call this after noteRefused() if the cluster had started the job and then lost it.
  void noteLost(const RefusalKey& key) { refusals_.at(key).losesJobs = true; }
  // One such job has started or, with `toItsEnd`, has ended. A start lifts a refusal for a
  // failed launch. If the cluster has lost a job, only a run to the end lifts it.
  void noteRan(const RefusalKey& key, bool toItsEnd);
  // Ends every delay towards a cluster, which may have been mended while it was away.
  void retry(std::string_view cluster);

  // The refusal that still keeps such jobs from that queue, or null.
  [[nodiscard]] const Verdict* inForce(std::string_view cluster, std::string_view queue,
                                       const JobClass& jobClass, SummaryCounters changes) const;
  // The refusal by a limit that would probably hold the next such job too, or null. A job that is
  // not placed may still probe that queue, but no job is recalled from a backlog to do so.
  [[nodiscard]] const Verdict* likelyLimit(const RefusalKey& key, SummaryCounters changes) const;

  // Ends the delays and pauses that are over, and returns whether there were any.
  bool expire(SteadyTime now);
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  struct Refusal {
    Verdict verdict;
    SummaryCounters changes;
    // How many steps of the cluster's capacityGeneration have been used up by the jobs that it has
    // accepted since the refusal.
    std::uint64_t generationUsed = 0;
    bool delayed = true;
    bool losesJobs = false;
    SteadyTime until;  // The end of the delay.
    Millis delay{};
    std::uint64_t probes = 1;               // How many jobs may be unanswered at once.
    std::int64_t failedRetries = 0;         // Consecutive retries that a limit has refused.
    std::optional<SteadyTime> pausedUntil;  // Until then, new capacity causes no retry.

    [[nodiscard]] SteadyTime nextChange() const;
  };

  void watch(const Refusal& refusal);

  std::map<RefusalKey, Refusal> refusals_;
  std::map<RefusalKey, std::uint64_t> unanswered_;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
