// Hosts as they were last described, less the jobs that the description does not count.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "gateway/policy/hosts/fit.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

class HostPool {
 public:
  // Replaces the description of the hosts. The jobs that were counted stay counted.
  void describe(std::vector<HostClass> classes, std::string cluster, HostTraits traits);
  void count(const std::shared_ptr<const JobClass>& jobClass, Sign sign);

  // Both results point into the pool, and are valid only until it changes.
  [[nodiscard]] Hosts described() const { return {described_, cluster_, traits_}; }
  [[nodiscard]] Hosts left() const;

 private:
  struct ByValue {
    bool operator()(const std::shared_ptr<const JobClass>& a,
                    const std::shared_ptr<const JobClass>& b) const {
      return std::tie(a->tasks, a->requirement) < std::tie(b->tasks, b->requirement);
    }
  };

  void subtract(const JobClass& jobClass, std::uint64_t times) const;
  [[nodiscard]] std::uint64_t timesOnOneHost(const HostClass& alike, const JobClass& jobClass,
                                             std::uint64_t most) const;

  std::vector<HostClass> described_;
  std::string cluster_;
  HostTraits traits_;
  std::uint64_t plainSlots_ = 0;
  // The jobs that need more than slots, with how many there are of each shape.
  std::map<std::shared_ptr<const JobClass>, std::uint64_t, ByValue> jobs_;
  // A job that has been subtracted cannot be added back, so this is dropped when a job leaves, and
  // worked out again when it is next needed.
  mutable std::optional<std::vector<HostClass>> left_;
};

}  // namespace ferry
