// Keeps jobs from bouncing. A cluster that gave one back is not offered its like again until
// something has changed there or a growing delay has passed, and is then probed with one job.
#pragma once

#include <map>
#include <optional>

#include "gateway/policy/limits/limits.h"
#include "schema/peer.h"

namespace ferry {

// Alike jobs, on their way to one queue of one cluster.
struct Lane {
  std::string cluster;
  std::string queue;
  JobClass jobClass;

  auto operator<=>(const Lane&) const = default;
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
  // Counts the jobs that are placed and have had no answer.
  void countUnanswered(const Lane& lane, Sign sign);
  void noteRefused(const Lane& lane, Verdict verdict, SummaryCounters changes, SteadyTime now);
  // `waits`: it took the job into its backlog, and has not started it.
  void noteAccepted(const Lane& lane, bool waits);
  // After noteRefused(): the cluster started the job, and then lost it.
  void noteLost(const Lane& lane) { refusals_.at(lane).losesJobs = true; }
  // A start ends the doubt about launches, and a whole run that about losses.
  void noteRan(const Lane& lane, bool toItsEnd);
  // Ends every delay towards a cluster, which may have been mended while it was away.
  void retry(std::string_view cluster);

  // The refusal that still stands, or null.
  [[nodiscard]] const Verdict* standing(std::string_view cluster, std::string_view queue,
                                        const JobClass& jobClass, SummaryCounters changes) const;
  // The refusal by a limit that may well hold the lane's next job too, or null. A job that has
  // nowhere to wait may probe such a lane, but none gives up its place in a backlog for it.
  [[nodiscard]] const Verdict* likelyLimit(const Lane& lane, SummaryCounters changes) const;

  // Ends the delays and rests that are over, and returns whether there were any.
  bool expire(SteadyTime now);
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  struct Refusal {
    Verdict verdict;
    SummaryCounters changes;
    std::uint64_t generationUsed = 0;  // By the jobs that it has taken since.
    bool delayed = true;
    bool losesJobs = false;
    SteadyTime until;  // The end of the delay.
    Millis delay{};
    std::uint64_t probes = 1;              // How many jobs may be unanswered at once.
    std::int64_t retriesInVain = 0;        // In a row.
    std::optional<SteadyTime> restsUntil;  // Until then, new capacity causes no retry.

    [[nodiscard]] SteadyTime nextChange() const;
  };

  void watch(const Refusal& refusal);

  std::map<Lane, Refusal> refusals_;
  std::map<Lane, std::uint64_t> unanswered_;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
