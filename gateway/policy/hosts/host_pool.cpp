#include "gateway/policy/hosts/host_pool.h"

#include <algorithm>
#include <iterator>

#include "gateway/policy/hosts/rounding.h"

namespace ferry {

HostTotals totalsOf(std::span<const HostClass> classes) {
  HostTotals totals;
  for (const HostClass& alike : classes) {
    totals.hosts += alike.hosts;
    totals.slots += std::uint64_t{alike.hosts} * alike.slots;
    totals.freeSlots += std::uint64_t{alike.hosts} * alike.freeSlots;
  }
  return totals;
}

void HostPool::describe(SharedHosts classes, std::string cluster, HostTraits traits) {
  described_ = std::move(classes);
  cluster_ = std::move(cluster);
  traits_ = traits;
  left_.reset();
  freeSlotsLeft_.reset();
  describedTotals_.reset();
  sleepers_.reset();
  builds_.reset();
  sizes_.reset();
}

void HostPool::count(const std::shared_ptr<const JobClass>& jobClass, Sign sign) {
  freeSlotsLeft_.reset();
  if (sign == Sign::Remove) left_.reset();
  if (left_) toSubtract_.push_back(jobClass);
  if (isPlain(*jobClass)) return adjust(plainSlots_, sign, jobClass->tasks);
  const auto counter = jobs_.try_emplace(jobClass).first;
  adjust(counter->second, sign, 1);
  if (counter->second == 0) jobs_.erase(counter);
}

const HostTotals& HostPool::describedTotals() const {
  if (!describedTotals_) describedTotals_ = totalsOf(*described_);
  return *describedTotals_;
}

Hosts HostPool::sleepers() const {
  if (!sleepers_) {
    std::ranges::copy_if(
        *described_, std::back_inserter(sleepers_.emplace()), [](const HostClass& alike) {
          return alike.state == HostState::Asleep || alike.state == HostState::Booting;
        });
    std::ranges::stable_sort(*sleepers_, {}, &HostClass::bootTime);
  }
  return {*sleepers_, cluster_, traits_};
}

Hosts HostPool::builds() const {
  if (!builds_) builds_ = mergedByBuild(*described_);
  return {*builds_, cluster_, traits_};
}

std::uint64_t HostPool::sizes() const {
  if (!sizes_) sizes_ = digestOfSizes(*described_);
  return *sizes_;
}

Hosts HostPool::left() const {
  if (jobs_.empty() && plainSlots_ == 0) return described();
  if (!left_) {
    left_ = *described_;
    toSubtract_.clear();
    for (const auto& [jobClass, times] : jobs_) subtract(*jobClass, times);
    occupySlots(*left_, plainSlots_);
  }
  for (const std::shared_ptr<const JobClass>& jobClass : toSubtract_)
    isPlain(*jobClass) ? occupySlots(*left_, jobClass->tasks) : subtract(*jobClass, 1);
  toSubtract_.clear();
  return {*left_, cluster_, traits_};
}

std::uint64_t HostPool::freeSlotsLeft() const {
  if (!freeSlotsLeft_) freeSlotsLeft_ = totalsOf(left().classes).freeSlots;
  return *freeSlotsLeft_;
}

// A job that does not fit is taken to wait, and so uses nothing. If there is only one host, the job
// is already running on it, and is subtracted whether or not it fits.
void HostPool::subtract(const JobClass& jobClass, std::uint64_t times) const {
  if (traits_.rounded && needsHostDetails(jobClass))
    return subtract(withoutDetails(jobClass), times);
  if (!traits_.rounded && left_->size() == 1 && left_->front().hosts == 1)
    return occupy(*left_, {{.count = 1, .tasks = jobClass.tasks}}, jobClass, times);
  while (times > 0) {
    Layout layout = layOut({*left_, cluster_, traits_}, jobClass, HostCondition::Now);
    if (layout.empty()) return;
    std::uint64_t each = 1;
    std::uint32_t hosts = 1;
    // Identical jobs fill identical hosts in the same way, so many are subtracted in one step.
    if (layout.size() == 1 && layout[0].count == 1 && !usesNames(jobClass.requirement)) {
      const HostClass& alike = (*left_)[layout[0].kind];
      each = timesOnOneHost(alike, jobClass, times);
      layout[0].count = hosts =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(alike.hosts, times / each));
    }
    occupy(*left_, std::move(layout), jobClass, each);
    times -= each * hosts;
  }
}

std::uint64_t HostPool::timesOnOneHost(const HostClass& alike, const JobClass& jobClass,
                                       std::uint64_t most) const {
  std::vector<HostClass> one{alike};
  one[0].hosts = 1;
  std::uint64_t times = 0;
  do {
    occupy(one, {{.count = 1, .tasks = jobClass.tasks}}, jobClass);
  } while (++times < most &&
           !layOut({one, cluster_, traits_}, jobClass, HostCondition::Now).empty());
  return times;
}

}  // namespace ferry
