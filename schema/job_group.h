// Job groups, as they are stored, changed and shown. A group is named by its path, such as `/a/b`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry {

// A group that `bgadd` or `bgmod` has made. Any other group exists only through its jobs.
struct JobGroup {
  std::string path;
  std::string owner;
  // The most jobs of this group and its subgroups that may be placed at a time, in all clusters.
  std::optional<std::uint32_t> limit;
  Token token{};  // That of the request that last changed it.
};

enum class JobGroupAction : std::uint8_t { Unset, Add, Modify, Delete };

// Answered by a JobGroupList of the groups that were made, changed or deleted. Deleting a group
// that is not stored is no error, so that the request can be repeated.
struct ChangeJobGroup {
  Token token{};
  JobGroupAction action = JobGroupAction::Unset;
  std::string path;
  std::optional<std::uint32_t> limit;  // With Add and Modify.
};

// Unfinished jobs by state, or their slots.
struct JobGroupTally {
  std::uint64_t pending = 0;  // Held jobs are among them.
  std::uint64_t running = 0;
  std::uint64_t systemSuspended = 0;
  std::uint64_t suspended = 0;

  [[nodiscard]] std::uint64_t total() const {
    return pending + running + systemSuspended + suspended;
  }
  void operator+=(const JobGroupTally& more) {
    *this = {pending + more.pending, running + more.running, systemSuspended + more.systemSuspended,
             suspended + more.suspended};
  }
};

struct JobGroupStatus {
  std::string path;
  std::string owner;  // If it is not stored: the user of its jobs, or empty if there are several.
  bool stored = false;
  std::optional<std::uint32_t> limit;
  std::uint64_t placed = 0;  // What counts against the limit, the subgroups' jobs included.
  // These two leave the subgroups' jobs out.
  JobGroupTally jobs;
  JobGroupTally slots;
};

struct JobGroupList {
  std::vector<JobGroupStatus> groups;  // Sorted by path.
  std::string next;                    // Not empty: more groups follow, from this path on.
};

}  // namespace ferry
