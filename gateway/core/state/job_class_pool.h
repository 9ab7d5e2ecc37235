// A job class is larger than the rest of a job, so jobs of equal classes share one copy.
#pragma once

#include <set>

#include "schema/job.h"

namespace ferry {

class JobClassPool {
 public:
  std::shared_ptr<const JobClass> share(std::shared_ptr<const JobClass> jobClass) {
    if (pool_.size() >= sweepAt_) {
      std::erase_if(pool_, [](const auto& one) { return one.use_count() == 1; });
      sweepAt_ = 2 * pool_.size() + kLeastBetweenSweeps;
    }
    return *pool_.insert(std::move(jobClass)).first;
  }

 private:
  static constexpr std::size_t kLeastBetweenSweeps = 256;

  struct ByValue {
    bool operator()(const std::shared_ptr<const JobClass>& a,
                    const std::shared_ptr<const JobClass>& b) const {
      return *a < *b;
    }
  };

  std::set<std::shared_ptr<const JobClass>, ByValue> pool_;
  std::size_t sweepAt_ = kLeastBetweenSweeps;
};

}  // namespace ferry
