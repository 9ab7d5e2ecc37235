#include "gateway/policy/host_pool.h"

namespace ferry {

void HostPool::describe(std::vector<HostClass> classes, std::string cluster, bool partlyKnown) {
  described_ = std::move(classes);
  cluster_ = std::move(cluster);
  partlyKnown_ = partlyKnown;
  left_.reset();
}

void HostPool::count(const std::shared_ptr<const Terms>& terms, Sign sign) {
  if (sign == Sign::Remove) left_.reset();
  if (isPlain(*terms)) {
    adjust(plainSlots_, sign, terms->tasks);
    if (left_) occupySlots(*left_, terms->tasks);
    return;
  }
  const auto counter = jobs_.try_emplace(terms).first;
  adjust(counter->second, sign, 1);
  if (counter->second == 0) jobs_.erase(counter);
  if (left_) subtract(*terms, 1);
}

Hosts HostPool::left() const {
  if (!left_) {
    left_ = described_;
    for (const auto& [terms, times] : jobs_) subtract(*terms, times);
    occupySlots(*left_, plainSlots_);
  }
  return {*left_, cluster_, partlyKnown_};
}

// A job that does not fit waits, and takes nothing. On the only host, it is there already.
void HostPool::subtract(const Terms& terms, std::uint64_t times) const {
  if (left_->size() == 1 && left_->front().hosts == 1)
    return occupy(*left_, {{.count = 1, .tasks = terms.tasks}}, terms, times);
  for (; times > 0; --times) {
    Layout layout = layOut({*left_, cluster_, partlyKnown_}, terms, Moment::Now);
    if (layout.empty()) return;
    occupy(*left_, std::move(layout), terms);
  }
}

}  // namespace ferry
