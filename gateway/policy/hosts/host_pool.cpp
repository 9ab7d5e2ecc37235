#include "gateway/policy/hosts/host_pool.h"

namespace ferry {

void HostPool::describe(std::vector<HostClass> classes, std::string cluster, HostTraits traits) {
  described_ = std::move(classes);
  cluster_ = std::move(cluster);
  traits_ = traits;
  left_.reset();
}

void HostPool::count(const std::shared_ptr<const JobClass>& jobClass, Sign sign) {
  if (sign == Sign::Remove) left_.reset();
  if (isPlain(*jobClass)) {
    adjust(plainSlots_, sign, jobClass->tasks);
    if (left_) occupySlots(*left_, jobClass->tasks);
    return;
  }
  const auto counter = jobs_.try_emplace(jobClass).first;
  adjust(counter->second, sign, 1);
  if (counter->second == 0) jobs_.erase(counter);
  if (left_) subtract(*jobClass, 1);
}

Hosts HostPool::left() const {
  if (!left_) {
    left_ = described_;
    for (const auto& [jobClass, times] : jobs_) subtract(*jobClass, times);
    occupySlots(*left_, plainSlots_);
  }
  return {*left_, cluster_, traits_};
}

// A job that does not fit is taken to wait, and so uses nothing. If there is only one host, the job
// is already running on it, and is subtracted whether or not it fits.
void HostPool::subtract(const JobClass& jobClass, std::uint64_t times) const {
  if (left_->size() == 1 && left_->front().hosts == 1)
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
