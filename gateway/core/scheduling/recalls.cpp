#include "gateway/core/scheduling/recalls.h"

namespace ferry {
namespace {

constexpr Seconds kRoomKeptFor{1};

}  // namespace

void Recalls::begin(JobKey job, const std::string& from, std::shared_ptr<const Terms> terms,
                    const Route& towards, std::string backendQueue, SteadyTime now) {
  const Recall& recall = recalls_[job] = {.from = from,
                                          .terms = std::move(terms),
                                          .cluster = std::string(towards.cluster),
                                          .queue = std::string(towards.queue),
                                          .backendQueue = std::move(backendQueue),
                                          .local = towards.local,
                                          .toWait = towards.mayWait,
                                          .until = now + kRoomKeptFor};
  keepingRoom_.emplace(recall.until, job);
  countRoom(recall, Sign::Add);
}

void Recalls::end(JobKey job) {
  const auto entry = recalls_.extract(job);
  const Recall& recall = entry.mapped();
  if (keepingRoom_.erase({recall.until, job}) > 0) {
    countRoom(recall, Sign::Remove);
  } else {
    overdue_.erase(overdue_.find(recall.from));
  }
}

bool Recalls::expire(SteadyTime now) {
  bool any = false;
  for (; !keepingRoom_.empty() && keepingRoom_.begin()->first <= now;
       keepingRoom_.erase(keepingRoom_.begin())) {
    const Recall& recall = recalls_.at(keepingRoom_.begin()->second);
    countRoom(recall, Sign::Remove);
    overdue_.insert(recall.from);
    any = true;
  }
  return any;
}

std::optional<SteadyTime> Recalls::deadline() const {
  if (keepingRoom_.empty()) return std::nullopt;
  return keepingRoom_.begin()->first;
}

void Recalls::recountLimits() {
  for (const auto& [until, job] : keepingRoom_) countLimits(recalls_.at(job), Sign::Add);
}

void Recalls::countRoom(const Recall& recall, Sign sign) {
  countLimits(recall, sign);
  if (recall.local) {
    capacity_.local.count(recall.backendQueue, recall.terms, sign);
    if (recall.toWait)
      capacity_.local.loadOf(recall.queue).ownInBackend.count(sign, recall.terms->tasks);
  } else {
    capacity_.peers.at(recall.cluster).reserve(recall.queue, recall.terms, recall.toWait, sign);
  }
}

void Recalls::countLimits(const Recall& recall, Sign sign) {
  const Terms* terms = recall.terms.get();
  limits_.count(
      recall.local ? Use{Stage::Running, terms} : Use{Stage::Forwarded, terms, recall.cluster},
      sign);
}

}  // namespace ferry
