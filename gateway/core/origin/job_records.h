// The records of JobTable, in the order of their keys.
#pragma once

#include <cassert>
#include <set>

#include "schema/records.h"

namespace ferry {

// A std::map would keep a second copy of each key. A job's key must not change while it is here.
class JobRecords {
  struct ByKey {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
    static JobKey keyOf(const Job& job) { return job.key(); }
    static JobKey keyOf(JobKey key) { return key; }
    bool operator()(const auto& a, const auto& b) const { return keyOf(a) < keyOf(b); }
  };

 public:
  using Set = std::set<Job, ByKey>;

  [[nodiscard]] const Set& all() const { return jobs_; }
  [[nodiscard]] const Job* find(JobKey key) const {
    const auto found = jobs_.find(key);
    return found == jobs_.end() ? nullptr : &*found;
  }
  // The job must be here.
  [[nodiscard]] Job& at(JobKey key) {
    const auto job = jobs_.find(key);
    assert(job != jobs_.end());
    return toChange(*job);
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the set owns no constant job.
  static Job& toChange(const Job& job) { return const_cast<Job&>(job); }

  Job& insert(Job job) { return toChange(*jobs_.insert(jobs_.end(), std::move(job))); }
  Set::node_type extract(JobKey key) { return jobs_.extract(jobs_.find(key)); }

 private:
  Set jobs_;
};

}  // namespace ferry
