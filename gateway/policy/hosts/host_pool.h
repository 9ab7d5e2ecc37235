// Hosts as they were last described, less the jobs that the description does not count.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "gateway/policy/hosts/fit.h"
#include "gateway/policy/limits/limits.h"

namespace ferry {

using SharedHosts = std::shared_ptr<const std::vector<HostClass>>;

inline SharedHosts shareHosts(std::vector<HostClass> classes) {
  return std::make_shared<const std::vector<HostClass>>(std::move(classes));
}

struct HostTotals {
  std::uint64_t hosts = 0;
  std::uint64_t slots = 0;
  std::uint64_t freeSlots = 0;
};
HostTotals totalsOf(std::span<const HostClass> classes);

// Everything is worked out when it is first asked for, so a pool that nobody asks costs little.
// Results that point into the pool are valid only until it changes.
class HostPool {
 public:
  // Replaces the description of the hosts. The jobs that were counted stay counted.
  void describe(SharedHosts classes, std::string cluster, HostTraits traits);
  void count(const std::shared_ptr<const JobClass>& jobClass, Sign sign);

  [[nodiscard]] Hosts described() const { return {*described_, cluster_, traits_}; }
  [[nodiscard]] const HostTotals& describedTotals() const;
  // The hosts that are asleep or booting, the quickest to wake first.
  [[nodiscard]] Hosts sleepers() const;
  // See mergedByBuild() and digestOfSizes().
  [[nodiscard]] Hosts builds() const;
  [[nodiscard]] std::uint64_t sizes() const;

  [[nodiscard]] Hosts left() const;
  [[nodiscard]] std::uint64_t freeSlotsLeft() const;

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

  SharedHosts described_ = shareHosts({});
  std::string cluster_;
  HostTraits traits_;
  std::uint64_t plainSlots_ = 0;
  // The jobs that need more than slots, with how many there are of each shape.
  std::map<std::shared_ptr<const JobClass>, std::uint64_t, ByValue> jobs_;
  // A job that has been subtracted cannot be added back, so this is dropped when a job leaves, and
  // worked out again when it is next needed.
  mutable std::optional<std::vector<HostClass>> left_;
  mutable std::vector<std::shared_ptr<const JobClass>> toSubtract_;  // From `left_`.
  mutable std::optional<std::uint64_t> freeSlotsLeft_;
  mutable std::optional<HostTotals> describedTotals_;
  mutable std::optional<std::vector<HostClass>> sleepers_;
  mutable std::optional<std::vector<HostClass>> builds_;
  mutable std::optional<std::uint64_t> sizes_;
};

}  // namespace ferry
