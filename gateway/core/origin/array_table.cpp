#include "gateway/core/origin/array_table.h"

#include <limits>

#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"

namespace ferry {

void ArrayTable::count(const Job& element, Sign sign) {
  ActiveElements& active = active_[element.id];
  const auto step = [&](std::uint32_t& counter) { sign == Sign::Add ? ++counter : --counter; };
  step(counterFor(active.states, unfinishedState(element)));
  if (element.placement) step(active.byExecutor[element.placement->cluster]);
  // Under a limit, the next element may be meant to read what this one has written.
  const JobClass& jobClass = *element.spec.jobClass;
  const bool mayOweFiles = jobClass.inWorkspace || jobClass.copiesFiles;
  if (element.placement && (phaseOf(element) != Phase::Ended || mayOweFiles)) step(active.placed);
  markChanged(element.id);
}

void ArrayTable::countReady(const Job& element, Sign sign) {
  ActiveElements& active = active_[element.id];
  markChanged(element.id);
  if (sign == Sign::Add) {
    active.overLimit.insert(element.index);
  } else if (active.inBacklog.erase(element.index) > 0) {
    backlog_.remove("", *element.spec.jobClass, positionOf(element));
  } else {
    active.overLimit.erase(element.index);
  }
}

void ArrayTable::applyLimit(JobId id, bool isReady) {
  ActiveElements& active = active_[id];
  const Job* array = jobs_.find({id});
  // Salvage can leave elements without their array.
  const Elements* elements = array == nullptr ? nullptr : array->elements.get();
  const std::uint32_t limit = elements == nullptr ? 0 : elements->limit;
  const std::size_t allowed =
      limit == 0 ? std::numeric_limits<std::size_t>::max() : limit - std::min(limit, active.placed);
  while (active.inBacklog.size() > allowed) {
    const Job& last = jobs_.at({id, *active.inBacklog.rbegin()});
    countReady(last, Sign::Remove);
    countReady(last, Sign::Add);
  }
  while (active.inBacklog.size() < allowed && !active.overLimit.empty()) {
    Job& first = jobs_.at({id, *active.overLimit.begin()});
    active.inBacklog.insert(active.overLimit.extract(first.index));
    first.spec.jobClass = backlog_.add("", first.spec.jobClass, positionOf(first));
  }
  const bool standsInBacklog =
      elements != nullptr && elements->inside > 0 && isReady && active.inBacklog.size() < allowed;
  setPosition(active, standsInBacklog ? array : nullptr);
}

void ArrayTable::leaveBacklog(JobKey key) {
  const auto found = active_.find(key.id);
  if (found == active_.end()) return;
  ActiveElements& active = found->second;
  if (key.index == 0 || (active.position && active.position->job == key))
    setPosition(active, nullptr);
}

void ArrayTable::setPosition(ActiveElements& active, const Job* array) {
  std::optional<QueuePosition> position;
  if (array != nullptr) {
    position = positionOf(*array);
    position->job.index = indexAt(array->elements->indexes, array->elements->next);
    if (position == active.position && *active.positionJobClass == *array->spec.jobClass) return;
  }
  if (active.position) backlog_.remove("", *active.positionJobClass, *active.position);
  active.position = position;
  if (position) active.positionJobClass = backlog_.add("", array->spec.jobClass, *position);
}

void ArrayTable::forget(JobId id) {
  active_.erase(id);
  changed_.erase(id);
}

bool ArrayTable::isHeldByLimit(const Job& job) const {
  const auto found = active_.find(job.id);
  if (found == active_.end() || job.placement) return false;
  const ActiveElements& active = found->second;
  if (job.elements) return !active.position && active.inBacklog.empty();
  return jobs_.find(job.key()) != nullptr ? !active.inBacklog.contains(job.index)
                                          : !active.position;
}

ArrayStatus ArrayTable::statusOf(const Job& array) const {
  const auto active = active_.find(array.id);
  ArrayStatus status = active == active_.end() ? ArrayStatus() : active->second.states;
  const Elements& elements = *array.elements;
  status.indexes = elements.indexes;
  status.limit = elements.limit;
  status.done = elements.done;
  status.exited = elements.exited;
  counterFor(status, unfinishedState(Phase::Unset, array.intent)) += elements.inside;
  return status;
}

std::vector<std::string> ArrayTable::executorsOf(JobId id) const {
  std::vector<std::string> executors;
  if (const auto active = active_.find(id); active != active_.end()) {
    for (const auto& [cluster, elements] : active->second.byExecutor) {
      if (elements > 0) executors.push_back(cluster);
    }
  }
  return executors;
}

}  // namespace ferry
