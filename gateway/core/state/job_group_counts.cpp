#include "gateway/core/state/job_group_counts.h"

namespace ferry {
namespace {

std::uint64_t& counterOfState(JobGroupTally& tally, JobState state) {
  switch (state) {
    case JobState::Pending:
    case JobState::Held:
      return tally.pending;
    case JobState::Suspended:
      return tally.suspended;
    case JobState::SystemSuspended:
      return tally.systemSuspended;
    default:
      return tally.running;
  }
}

}  // namespace

void JobGroupCounts::count(const JobClass& jobClass, JobState state, Sign sign,
                           std::uint64_t jobs) {
  if (jobClass.jobGroup.empty() || jobs == 0) return;
  const auto group = groups_.try_emplace(*jobClass.jobGroup).first;
  const auto user = group->second.try_emplace(*jobClass.user).first;
  adjust(counterOfState(user->second.jobs, state), sign, jobs);
  adjust(counterOfState(user->second.slots, state), sign, jobs * jobClass.tasks);
  if (user->second.jobs.total() == 0) group->second.erase(user);
  if (group->second.empty()) groups_.erase(group);
}

bool JobGroupCounts::hasJobs(const std::string& path, std::string_view ignoredUser) const {
  const auto counts = [&](ByPath::const_iterator group) {
    return group->second.size() > 1 || !group->second.contains(ignoredUser);
  };
  if (const auto own = groups_.find(path); own != groups_.end() && counts(own)) return true;
  const std::string below = path + '/';
  for (auto group = groups_.lower_bound(below);
       group != groups_.end() && group->first.starts_with(below); ++group) {
    if (counts(group)) return true;
  }
  return false;
}

}  // namespace ferry
