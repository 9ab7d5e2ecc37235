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

std::size_t freeSeats(const Job& array, const Roster& roster) {
  const std::uint32_t limit = array.elements->limit;
  if (limit == 0) return std::numeric_limits<std::size_t>::max();
  return limit - std::min(limit, roster.placed);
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
  if (Roster& roster = rosters_[key.id]; roster.ticket && roster.ticket->job == key)
    setTicket(roster, nullptr);
  Job element = elementOf(array, key.index);
  element.gate = gateAt(*this, array.gate, place);
  changed_.insert(key);
  return add(std::move(element));
}

void Origin::countInRoster(const Job& element, Sign sign) {
  Roster& roster = rosters_[element.id];
  const auto move = [&](std::uint32_t& counter) { sign == Sign::Add ? ++counter : --counter; };
  move(counterFor(roster.states, view(element).state));
  if (element.placement && phaseOf(element) != Phase::Ended) move(roster.placed);
  unsettled_.insert(element.id);
  touched_.insert({element.id});
}

void Origin::countSeat(const Job& element, Sign sign) {
  Roster& roster = rosters_[element.id];
  unsettled_.insert(element.id);
  if (sign == Sign::Add) {
    roster.standing.insert(element.index);
  } else if (roster.seated.erase(element.index) > 0) {
    context_.backlog.remove("", *element.spec.terms, ticketOf(element));
  } else {
    roster.standing.erase(element.index);
  }
}

void Origin::seat(JobId id) {
  Roster& roster = rosters_[id];
  const Job* array = find({id});
  // Salvage can leave elements without their array.
  const bool whole = array != nullptr && array->elements;
  const std::size_t seats =
      whole ? freeSeats(*array, roster) : std::numeric_limits<std::size_t>::max();
  while (roster.seated.size() > seats) {
    const Job& last = jobs_.at({id, *roster.seated.rbegin()});
    countSeat(last, Sign::Remove);
    countSeat(last, Sign::Add);
  }
  while (roster.seated.size() < seats && !roster.standing.empty()) {
    Job& first = jobs_.at({id, *roster.standing.begin()});
    roster.seated.insert(roster.standing.extract(first.index));
    first.spec.terms = context_.backlog.add("", first.spec.terms, ticketOf(first));
  }
  const bool inLine =
      whole && array->elements->inside > 0 && isReady(*array) && roster.seated.size() < seats;
  setTicket(roster, inLine ? array : nullptr);
}

// Null takes the array out of the backlog.
void Origin::setTicket(Roster& roster, const Job* array) {
  std::optional<Ticket> ticket;
  if (array != nullptr) {
    ticket = ticketOf(*array);
    ticket->job.index = indexAt(array->elements->indexes, array->elements->next);
    if (ticket == roster.ticket && *roster.ticketTerms == *array->spec.terms) return;
  }
  if (roster.ticket) context_.backlog.remove("", *roster.ticketTerms, *roster.ticket);
  roster.ticket = ticket;
  if (ticket) roster.ticketTerms = context_.backlog.add("", array->spec.terms, *ticket);
}

bool Origin::lacksSeat(const Job& job) const {
  const auto roster = rosters_.find(job.id);
  if (roster == rosters_.end() || job.placement) return false;
  if (job.elements) return !roster->second.ticket && roster->second.seated.empty();
  return jobs_.contains(job.key()) ? !roster->second.seated.contains(job.index)
                                   : !roster->second.ticket;
}

void Origin::settleArrays() {
  for (const JobId id : unsettled_) {
    const Job* array = find({id});
    if (array != nullptr && array->intent == Intent::Kill) dying_.insert(id);
  }
  endKilledElements();
  for (const JobId id : std::exchange(unsettled_, {})) {
    seat(id);
    const auto array = jobs_.find({id});
    const Elements* elements = array == jobs_.end() ? nullptr : array->second.elements.get();
    if (rosters_.at(id).states.size() > 0 || (elements != nullptr && elements->inside > 0))
      continue;
    if (elements != nullptr) {
      const std::int32_t code = elements->exited == 0 ? 0 : elements->highestExitCode;
      finish(array->second,
             {.time = context_.now.wall,
              .hasExitCode = elements->exited == 0 || code != 0,
              .exitCode = code,
              .reason = elements->exited == 0 ? EndReason::None : array->second.killedBy});
    }
    rosters_.erase(id);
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
                    // So that the chores of the earlier end never match a later one.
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
  const auto roster = rosters_.find(array.id);
  ArrayStatus status = roster == rosters_.end() ? ArrayStatus() : roster->second.states;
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
