// How many unfinished jobs there are of each kind, so that no command has to count them.
#pragma once

#include <map>
#include <string>

#include "gateway/core/state/job_group_counts.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

struct JobCounts {
  // The jobs that this cluster and one other have exchanged.
  struct JobExchange {
    std::uint64_t waiting = 0;      // Our jobs that wait there.
    std::uint64_t running = 0;      // Our jobs that run there.
    std::uint64_t received = 0;     // Its jobs here.
    std::uint64_t uncollected = 0;  // Its jobs that have ended here, until it releases them.
  };

  void count(const JobClass& jobClass, JobState state, Sign sign, std::uint64_t jobs = 1) {
    for (Tally* tally :
         {&queues[jobClass.queue], &users[jobClass.user], &applications[jobClass.application]}) {
      adjust(counterFor(*tally, state), sign, jobs * jobClass.tasks);
      if (state == JobState::SystemSuspended)
        adjust(tally->systemSuspended, sign, jobs * jobClass.tasks);
      if (state == JobState::Pending || state == JobState::Held)
        adjust(tally->waitingJobs, sign, jobs);
    }
  }

  void countOwn(const std::string& queue, const std::string& placedAt, JobState state, Sign sign,
                std::uint64_t jobs) {
    adjust(counterFor(ownJobs[queue][placedAt], state), sign, jobs);
  }

  void countReceived(JobState state, Sign sign) { adjust(counterFor(received, state), sign, 1); }

  Tally received;  // In jobs, not slots.
  // By queue, then by the cluster that they are placed at, or "". These count jobs, not slots.
  std::map<std::string, std::map<std::string, Tally>> ownJobs;
  std::uint64_t gatedJobs = 0;  // Pending for a dependency, a start time or a retry.
  std::map<std::string, Tally, std::less<>> queues;
  std::map<std::string, Tally, std::less<>> users;
  std::map<std::string, Tally, std::less<>> applications;
  std::map<std::string, JobExchange, std::less<>> clusters;
  JobGroupCounts jobGroups;

 private:
  static std::uint64_t& counterFor(Tally& tally, JobState state) {
    switch (state) {
      case JobState::Pending:
        return tally.pending;
      case JobState::Held:
        return tally.held;
      case JobState::Suspended:
      case JobState::SystemSuspended:
        return tally.suspended;
      default:
        return tally.running;
    }
  }
};

// The entry of that name, or an empty one.
template <class Value>
Value valueAt(const std::map<std::string, Value, std::less<>>& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? Value{} : found->second;
}

}  // namespace ferry
