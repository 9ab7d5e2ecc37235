#include "gateway/core/executor/input_stager.h"

#include "gateway/policy/placement/placement.h"

namespace ferry {
namespace {

// For so long, the free slots that an attempt came for are offered to no peer. Otherwise its origin
// would send more jobs for the same slots, even if the inputs take only a moment.
constexpr Seconds kPromptInputs{1};

}  // namespace

// A user's jobs that wait for slow inputs will want slots too, but keep no other user from them.
bool InputStager::hasFreeSlotsFor(const AttemptEntry& entry) const {
  const Route here = routeHere(tables_.placementInputs(), *entry.jobClass);
  return here.obstacle == Obstacle::None &&
         attempts_.counters().slotsAwaitedByInputs(entry.jobClass->user) + entry.jobClass->tasks <=
             here.room.freeSlots;
}

void InputStager::stage(AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  InputProgress& inputs = entry.drive.inputs;
  const bool hasSlots = entry.phase() == Phase::Starting;
  if (!entry.lacksInputs() || entry.isStaging() || (inputs.step == InputStep::Cached && !hasSlots))
    return;
  const bool isExpected = !hasSlots && hasFreeSlotsFor(entry);
  turn_.stagings.push_back({.key = attempt.key,
                            .account = *attempt.account,
                            .spec = attempt.spec,
                            .details = attempt.details,
                            .mobility = attempt.mobility,
                            .foldersUnseen = attempt.foldersUnseen,
                            .onlyCaches = !hasSlots && !isExpected,
                            .wasCached = inputs.step == InputStep::Cached});
  attempts_.recount(entry, [&] {
    inputs = {.step = InputStep::Copying, .isPromised = isExpected, .isExpected = isExpected};
  });
  if (!hasSlots) slowFrom_.emplace(context_.now().steady + kPromptInputs, attempt.key);
}

void InputStager::staged(AttemptEntry& entry, bool isComplete) {
  const bool wasSlow = entry.attempt.execution.slowInputs;
  // Another job may have taken its slots meanwhile, and it has not yet been judged as one that
  // waits.
  if (entry.drive.inputs.isPromised) admission_.addNewcomer(entry.attempt.key);
  attempts_.recount(entry, [&] {
    entry.drive.inputs = {.step = isComplete ? InputStep::Complete : InputStep::Cached};
    entry.attempt.execution.slowInputs = false;
  });
  tables_.changes.reschedule();
  if (wasSlow) slowEnded_.push_back(entry.attempt.key);
}

void InputStager::noteProgress(const AttemptKey& key, Copied copied) {
  AttemptEntry* entry = attempts_.find(key);
  if (entry == nullptr || !entry->isStaging()) return;
  entry->drive.inputs.copied = copied;
  tables_.changes.readvertise();
}

void InputStager::wake() {
  while (!slowFrom_.empty() && slowFrom_.begin()->first <= context_.now().steady) {
    AttemptEntry* entry = attempts_.find(slowFrom_.extract(slowFrom_.begin()).value().second);
    if (entry == nullptr || !entry->isStaging() || entry->phase() != Phase::Waiting) continue;
    attempts_.recount(*entry, [&] {
      entry->drive.inputs.isPromised = false;
      entry->attempt.execution.slowInputs = true;
    });
    tables_.changes.raiseCapacityGeneration();
    // An older origin would take the wait beside free slots for a limit, and recall the job for
    // ever.
    if (router_.find(entry->attempt.key.origin)->revision() >= kCacheRevision)
      lifecycle_.report(*entry);
  }
}

// It runs after scheduling, so that a job that starts at once is not first reported as waiting.
void InputStager::reportArrivals() {
  for (const AttemptKey& key : std::exchange(slowEnded_, {})) {
    const AttemptEntry* entry = attempts_.find(key);
    if (entry != nullptr && entry->phase() == Phase::Waiting) lifecycle_.report(*entry);
  }
}

std::optional<SteadyTime> InputStager::deadline() const {
  if (slowFrom_.empty()) return std::nullopt;
  return slowFrom_.begin()->first;
}

}  // namespace ferry
