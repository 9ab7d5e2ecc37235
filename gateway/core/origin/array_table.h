// Tracks the elements that have been taken out of their arrays, and keeps each array to its limit
// on running elements (`%N`) by choosing which of them stand in the backlog. Only JobTable uses it.
// Nothing here is stored.
#pragma once

#include <map>
#include <set>

#include "gateway/core/origin/elements.h"
#include "gateway/core/origin/job_records.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

class ArrayTable {
 public:
  ArrayTable(JobRecords& jobs, Backlog& backlog) : jobs_(jobs), backlog_(backlog) {}

  // Counts an element that has its own record.
  void count(const Job& element, Sign sign);
  // Counts such an element as wanting a place in the backlog. applyLimit() gives it one.
  void countReady(const Job& element, Sign sign);

  // Puts as many of the array's ready elements in the backlog as its limit allows. If there is room
  // for more and `isReady`, the array itself stands there for its next element.
  void applyLimit(JobId id, bool isReady);
  // Takes the array itself out of the backlog: in any case, or only if it stands for that element.
  void leaveBacklog(JobKey key);

  // The arrays that have changed since applyLimit() was last due.
  void markChanged(JobId id) { changed_.insert(id); }
  [[nodiscard]] const std::set<JobId>& changed() const { return changed_; }
  std::set<JobId> takeChanged() { return std::exchange(changed_, {}); }

  [[nodiscard]] bool hasActiveElements(JobId id) const { return active_.at(id).states.size() > 0; }
  void forget(JobId id);

  [[nodiscard]] bool isHeldByLimit(const Job& job) const;
  [[nodiscard]] ArrayStatus statusOf(const Job& array) const;
  // The clusters that have unfinished elements of the array.
  [[nodiscard]] std::vector<std::string> executorsOf(JobId id) const;

 private:
  // The unfinished elements that have been taken out of one array.
  struct ActiveElements {
    ArrayStatus states;
    std::map<std::string, std::uint32_t> byExecutor;
    // An element counts against the limit from when it enters the backlog until its process has
    // ended.
    std::uint32_t placed = 0;
    std::set<std::uint32_t> inBacklog;
    std::set<std::uint32_t> overLimit;  // Ready, but held back by the limit.
    // Where the array itself stands in the backlog, and under which job class.
    std::optional<QueuePosition> position;
    std::shared_ptr<const JobClass> positionJobClass;
  };

  // Null takes the array out of the backlog.
  void setPosition(ActiveElements& active, const Job* array);

  JobRecords& jobs_;
  Backlog& backlog_;
  std::map<JobId, ActiveElements> active_;
  std::set<JobId> changed_;
};

}  // namespace ferry
