// Arrays: taking their elements out, keeping to their limits, and their end.
#include <limits>

#include "gateway/core/origin/gates.h"
#include "gateway/core/origin/origin.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// So that killing a million elements holds nobody up.
constexpr std::size_t kEndedPerTurn = 500;

std::size_t freeArraySlots(const Job& array, const ActiveElements& active) {
  const std::uint32_t limit = array.elements->limit;
  if (limit == 0) return std::numeric_limits<std::size_t>::max();
  return limit - std::min(limit, active.placed);
}

}  // namespace

const Job* Origin::findHolder(JobKey key) const {
  const Job* array = key.index == 0 ? nullptr : find({key.id});
  if (array == nullptr || !array->elements) return nullptr;
  const std::optional<std::uint32_t> place = placeOf(array->elements->indexes, key.index);
  return place && isInside(*array->elements, *place) ? array : nullptr;
}

Job& Origin::own(JobKey key) {
  if (const auto found = jobs_.find(key); found != jobs_.end()) return found->second;
  Job& array = jobs_.at({key.id});
  const std::uint32_t place = placesBelow(array.elements->indexes, key.index);
  updateElements(array, [&](Elements& elements) { takeOut(elements, place); });
  if (ActiveElements& active = activeElements_[key.id];
      active.position && active.position->job == key)
    setPosition(active, nullptr);
  Job element = elementOf(array, key.index);
  element.gate = gateAt(*this, array.gate, place);
  changed_.insert(key);
  return add(std::move(element));
}

void Origin::countActiveElement(const Job& element, Sign sign) {
  ActiveElements& active = activeElements_[element.id];
  const auto move = [&](std::uint32_t& counter) { sign == Sign::Add ? ++counter : --counter; };
  move(counterFor(active.states, view(element).state));
  if (element.placement && phaseOf(element) != Phase::Ended) move(active.placed);
  unsettled_.insert(element.id);
  touched_.insert({element.id});
}

void Origin::countAgainstArrayLimit(const Job& element, Sign sign) {
  ActiveElements& active = activeElements_[element.id];
  unsettled_.insert(element.id);
  if (sign == Sign::Add) {
    active.overLimit.insert(element.index);
  } else if (active.eligible.erase(element.index) > 0) {
    context_.backlog.remove("", *element.spec.jobClass, positionOf(element));
  } else {
    active.overLimit.erase(element.index);
  }
}

void Origin::applyArrayLimit(JobId id) {
  ActiveElements& active = activeElements_[id];
  const Job* array = find({id});
  // Salvage can leave elements without their array.
  const bool whole = array != nullptr && array->elements;
  const std::size_t slots =
      whole ? freeArraySlots(*array, active) : std::numeric_limits<std::size_t>::max();
  while (active.eligible.size() > slots) {
    const Job& last = jobs_.at({id, *active.eligible.rbegin()});
    countAgainstArrayLimit(last, Sign::Remove);
    countAgainstArrayLimit(last, Sign::Add);
  }
  while (active.eligible.size() < slots && !active.overLimit.empty()) {
    Job& first = jobs_.at({id, *active.overLimit.begin()});
    active.eligible.insert(active.overLimit.extract(first.index));
    first.spec.jobClass = context_.backlog.add("", first.spec.jobClass, positionOf(first));
  }
  const bool inBacklog =
      whole && array->elements->inside > 0 && isReady(*array) && active.eligible.size() < slots;
  setPosition(active, inBacklog ? array : nullptr);
}

// Null takes the array out of the backlog.
void Origin::setPosition(ActiveElements& active, const Job* array) {
  std::optional<QueuePosition> position;
  if (array != nullptr) {
    position = positionOf(*array);
    position->job.index = indexAt(array->elements->indexes, array->elements->next);
    if (position == active.position && *active.positionJobClass == *array->spec.jobClass) return;
  }
  if (active.position) context_.backlog.remove("", *active.positionJobClass, *active.position);
  active.position = position;
  if (position) active.positionJobClass = context_.backlog.add("", array->spec.jobClass, *position);
}

bool Origin::isHeldByArrayLimit(const Job& job) const {
  const auto active = activeElements_.find(job.id);
  if (active == activeElements_.end() || job.placement) return false;
  if (job.elements) return !active->second.position && active->second.eligible.empty();
  return jobs_.contains(job.key()) ? !active->second.eligible.contains(job.index)
                                   : !active->second.position;
}

void Origin::settleArrays() {
  for (const JobId id : unsettled_) {
    const Job* array = find({id});
    if (array != nullptr && array->intent == Intent::Kill) dying_.insert(id);
  }
  endKilledElements();
  for (const JobId id : std::exchange(unsettled_, {})) {
    applyArrayLimit(id);
    const auto array = jobs_.find({id});
    const Elements* elements = array == jobs_.end() ? nullptr : array->second.elements.get();
    if (activeElements_.at(id).states.size() > 0 || (elements != nullptr && elements->inside > 0))
      continue;
    if (elements != nullptr) {
      const std::int32_t code = elements->exited == 0 ? 0 : elements->highestExitCode;
      finish(array->second,
             {.time = context_.now.wall,
              .hasExitCode = elements->exited == 0 || code != 0,
              .exitCode = code,
              .reason = elements->exited == 0 ? EndReason::None : array->second.killedBy});
    }
    activeElements_.erase(id);
    unsettled_.erase(id);
  }
}

void Origin::endKilledElements() {
  while (!dying_.empty()) {
    const Job* array = find({*dying_.begin()});
    if (array == nullptr || !array->elements || array->elements->inside == 0) {
      dying_.erase(dying_.begin());
      continue;
    }
    if (endedInTurn_ == kEndedPerTurn) return;
    ++endedInTurn_;
    const Elements& elements = *array->elements;
    finish(own({array->id, indexAt(elements.indexes, elements.next)}),
           {.time = context_.now.wall, .reason = array->killedBy});
  }
}

void Origin::noteEnded(JobId array, const RunResult& result, Sign sign) {
  const auto found = jobs_.find({array});
  if (found == jobs_.end() || !found->second.elements) return;
  updateElements(found->second, [&](Elements& elements) {
    std::uint32_t& counter = finalState(result) == JobState::Done ? elements.done : elements.exited;
    counter = sign == Sign::Add ? counter + 1 : std::max(counter, 1U) - 1;
    elements.highestExitCode =
        elements.exited == 0 ? 0 : std::max(elements.highestExitCode, result.exitCode);
  });
}

Job* Origin::reopenArray(JobId id) {
  if (const auto found = jobs_.find({id}); found != jobs_.end()) return &found->second;
  std::optional<JobView> ended = context_.ledger.findEnded({"", id});
  if (!ended || !ended->array) return nullptr;
  context_.ledger.dropHistory(ended->ref);
  const ArrayStatus& status = *ended->array;
  Job& array = add({.id = id,
                    .epoch = ended->lastAttempt.epoch,
                    .spec = std::move(ended->spec),
                    .submittedHeld = ended->submittedHeld,
                    .adopted = ended->adopted,
                    // So that the clean-up tasks of the earlier end never match a later one.
                    .lastAttempt = ended->lastAttempt.attempt.next(),
                    .events = std::move(ended->events),
                    .elements = std::make_shared<const Elements>(Elements{
                        .indexes = status.indexes,
                        .limit = status.limit,
                        .next = status.size(),
                        .done = status.done,
                        .exited = status.exited,
                        .highestExitCode = ended->result.value_or(RunResult()).exitCode})});
  changed_.insert(array.key());
  indexName(array);
  return &array;
}

ArrayStatus Origin::statusOf(const Job& array) const {
  const auto active = activeElements_.find(array.id);
  ArrayStatus status = active == activeElements_.end() ? ArrayStatus() : active->second.states;
  const Elements& elements = *array.elements;
  status.indexes = elements.indexes;
  status.limit = elements.limit;
  status.done = elements.done;
  status.exited = elements.exited;
  counterFor(status, unfinishedState(Phase::Unset, array.intent)) += elements.inside;
  return status;
}

void Origin::setGate(JobKey key, std::shared_ptr<const Gate> gate) {
  Job& job = own(key);
  update(job, [&] { job.gate = std::move(gate); });
}

void Origin::endAsOrphan(JobKey key) {
  Job& job = own(key);
  if (!job.elements) return finish(job, {.time = context_.now.wall, .reason = EndReason::Orphan});
  update(job, [&] {
    job.intent = Intent::Kill;
    job.killedBy = EndReason::Orphan;
    job.gate = nullptr;
  });
}

}  // namespace ferry
