#include "gateway/core/origin/job_index.h"

#include <optional>
#include <utility>

namespace ferry {
namespace {

QueuePosition positionOfId(JobId id) { return {.at = id, .job = {id}}; }

void eraseFrom(JobIndex::PositionsByName& sets, std::string_view name, QueuePosition position) {
  const auto set = sets.find(name);
  set->second.erase(position);
  if (set->second.empty()) sets.erase(set);
}

}  // namespace

void JobIndex::Cursor::addUser(std::string_view user) {
  if (const auto ids = index_.ids_.find(user); ids != index_.ids_.end())
    next_.emplace(ids->second.first().at, &ids->second);
}

JobId JobIndex::Cursor::from(JobId id) {
  while (!next_.empty() && next_.begin()->first < id) {
    auto user = next_.extract(next_.begin());
    const std::optional<QueuePosition> next = user.mapped()->after({.at = id});
    if (!next) continue;
    user.key() = next->at;
    next_.insert(std::move(user));
  }
  return next_.empty() ? JobId() : next_.begin()->first;
}

void JobIndex::addId(const Job& job) { ids_[job.spec.jobClass->user].insert(positionOfId(job.id)); }

void JobIndex::removeId(const Job& job) {
  eraseFrom(ids_, job.spec.jobClass->user, positionOfId(job.id));
}

void JobIndex::countWaiting(const Job& job, Sign sign) {
  if (!isWaiting(job)) return;
  const std::string& queue = job.spec.jobClass->queue;
  if (sign == Sign::Add) return waiting_[queue].insert(positionOf(job));
  eraseFrom(waiting_, queue, positionOf(job));
}

}  // namespace ferry
