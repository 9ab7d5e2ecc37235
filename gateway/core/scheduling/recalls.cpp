#include "gateway/core/scheduling/recalls.h"

namespace ferry {
namespace {

constexpr Seconds kRoomKeptFor{1};

}  // namespace

void Recalls::begin(JobKey job, const std::string& from, std::shared_ptr<const JobClass> jobClass,
                    const Route& towards, std::string backendQueue, SteadyTime now) {
  const Recall& recall = recalls_[job] = {.from = from,
                                          .jobClass = std::move(jobClass),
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
    capacity_.local.count(recall.backendQueue, recall.jobClass, sign);
    if (recall.toWait)
      capacity_.local.loadOf(recall.queue).ownInBackend.count(sign, recall.jobClass->tasks);
  } else {
    capacity_.peers.at(recall.cluster).reserve(recall.queue, recall.jobClass, recall.toWait, sign);
  }
}

void Recalls::countLimits(const Recall& recall, Sign sign) {
  const JobClass* jobClass = recall.jobClass.get();
  limits_.count(recall.local ? Use{Stage::Running, jobClass}
                             : Use{Stage::Forwarded, jobClass, recall.cluster},
                sign);
}

}  // namespace ferry
