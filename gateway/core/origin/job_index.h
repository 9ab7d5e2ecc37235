// Finds this cluster's own unfinished jobs by user, and the waiting ones by queue, so that no
// request has to look at all jobs. JobTable keeps it up to date. Most jobs take one bit in each
// index.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gateway/core/origin/job_queries.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

class JobIndex {
 public:
  using PositionsByName = std::map<std::string, PositionSet, std::less<>>;

  // Walks through the job ids of some users in ascending order. No job may change meanwhile.
  class Cursor {
   public:
    explicit Cursor(const JobIndex& index) : index_(index) {}

    void addUser(std::string_view user);
    // The lowest of their ids from `id` on, or none. `id` must not fall between calls.
    JobId from(JobId id);

   private:
    const JobIndex& index_;
    std::multimap<JobId, const PositionSet*> next_;
  };

  // An id stands for a job, or for an array with all its elements. Adding it again changes nothing.
  void addId(const Job& job);
  void removeId(const Job& job);

  void countWaiting(const Job& job, Sign sign);
  // By queue, the position of each record for which isWaiting() is true.
  [[nodiscard]] const PositionsByName& waiting() const { return waiting_; }

 private:
  PositionsByName ids_;  // By user. An id is kept as the position of a job that was never moved.
  PositionsByName waiting_;
};

}  // namespace ferry
