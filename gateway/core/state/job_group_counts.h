// How many of this cluster's own unfinished jobs each user has in each job group.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gateway/policy/limits/limits.h"
#include "schema/job_group.h"

namespace ferry {

class JobGroupCounts {
 public:
  struct Counts {
    JobGroupTally jobs;
    JobGroupTally slots;
  };
  using ByUser = std::map<std::string, Counts, std::less<>>;
  using ByPath = std::map<std::string, ByUser, std::less<>>;

  void count(const JobClass& jobClass, JobState state, Sign sign, std::uint64_t jobs);

  // A group is here only while it has jobs, and those of its subgroups do not count in it.
  [[nodiscard]] const ByPath& all() const { return groups_; }
  // Whether the group or a subgroup has a job of any user but `ignoredUser`.
  [[nodiscard]] bool hasJobs(const std::string& path, std::string_view ignoredUser = "") const;

 private:
  ByPath groups_;
};

}  // namespace ferry
