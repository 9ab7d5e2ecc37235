#include "gateway/core/origin/job_finisher.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/origin/conclusions.h"
#include "gateway/core/origin/job_mail.h"
#include "gateway/core/origin/owed_results.h"
#include "gateway/core/origin/retries.h"
#include "schema/logic/indexes.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

// Killing a million elements must not keep other users waiting, so it is spread over many turns.
constexpr std::size_t kEndedPerTurn = 500;

RunResult resultOfArray(const Job& array, WallTime now) {
  const Elements& elements = *array.elements;
  if (elements.exited == 0) return {.time = now, .hasExitCode = true};
  return {.time = now,
          .hasExitCode = elements.highestExitCode != 0,
          .exitCode = elements.highestExitCode,
          .reason = array.killedBy};
}

}  // namespace

bool runsAgain(const Job& job, const RunResult& result) {
  const bool rerun =
      job.spec.rerunnable && result.reason == EndReason::Lost && job.intent != Intent::Kill;
  return !job.adopted && (rerun || job.afterwards != AfterKill::End);
}

void JobFinisher::conclude(const Job& job, RunResult result, KeptOutput kept) {
  if (awaitsRetry(job)) {
    std::string cause;
    jobs_.update(job, [&](Job& record) { cause = prepareRetry(context_, record, result); });
    requeue(job, std::move(cause));
  } else if (runsAgain(job, result)) {
    requeue(job, "it was lost: " + result.message);
  } else {
    finish(job, std::move(result), std::move(kept));
  }
}

void JobFinisher::finish(const Job& job, RunResult result, KeptOutput kept) {
  const JobKey key = job.key();
  JobView ended = jobs_.view(job);
  // With these reasons the job was to run again, so it ends only because a kill called that off.
  const bool wasToRunAgain = isRequeue(result.reason) || result.reason == EndReason::PreExecFailed;
  if (wasToRunAgain && job.killedBy != EndReason::None) result.reason = job.killedBy;
  if (job.placement) result = afterDelivery(std::move(result), kept, *job.placement);
  ended.state = finalState(result);
  if (key.index != 0) jobs_.countEndedElement(key.id, result, Sign::Add);
  mailEnd(context_, ledger_, turn_, job, result, kept);
  ended.result = std::move(result);
  ended.kept = std::move(kept);
  // A killed array would otherwise fill the log with elements that never ran.
  if (key.index == 0 || job.lastAttempt) {
    turn_.inform(
        fmt::format("job {} of {} ended as {}{}{}", toString(key.ref()), job.spec.jobClass->user,
                    stateName(ended.state), job.placement ? " at " : "",
                    job.placement ? job.placement->cluster : ""),
        subjectOf(job));
  }
  tellEarlierExecutors(context_.config(), router_, ended);
  ledger_.addHistory(std::move(ended), context_.config());
  tables_.changes.noteProgress(key.ref());
  jobs_.remove(job);
}

void JobFinisher::requeue(const Job& job, std::string cause) {
  const WallTime now = context_.now().wall;
  jobs_.update(job, [&](Job& record) {
    if (record.afterwards != AfterKill::End) {
      cause.clear();
      record.intent = record.afterwards == AfterKill::Hold ? Intent::Stop : Intent::Run;
    }
    addEvent(record.events.edit(), {now, EventKind::Requeued, std::move(cause)});
    record.afterwards = AfterKill::End;
    record.killedBy = EndReason::None;
    addRun(record.earlierRuns.edit(), *record.spec.jobClass, *record.placement,
           record.placement->execution.result.value_or(RunResult{.time = now}));
    record.placement = nullptr;
  });
  tables_.changes.reschedule();
  turn_.inform(fmt::format("job {} is requeued", toString(job.key().ref())), subjectOf(job));
}

void JobFinisher::endAsOrphan(JobKey key) {
  const Job& job = jobs_.takeOut(key);
  if (!job.elements) return finish(job, {.time = context_.now().wall, .reason = EndReason::Orphan});
  jobs_.update(job, [](Job& array) {
    array.intent = Intent::Kill;
    array.killedBy = EndReason::Orphan;
    array.gate = nullptr;
  });
}

void JobFinisher::settleArrays() {
  for (const JobId id : jobs_.arrays().changed()) {
    const Job* array = jobs_.find({id});
    if (array != nullptr && array->intent == Intent::Kill) killedArrays_.insert(id);
  }
  endKilledElements();
  for (const JobId id : jobs_.settleArrays()) {
    if (const Job* array = jobs_.find({id}); array != nullptr && array->elements)
      finish(*array, resultOfArray(*array, context_.now().wall));
    jobs_.forgetArray(id);
  }
}

void JobFinisher::endKilledElements() {
  while (!killedArrays_.empty()) {
    const Job* array = jobs_.find({*killedArrays_.begin()});
    if (array == nullptr || !array->elements || array->elements->inside == 0) {
      killedArrays_.erase(killedArrays_.begin());
      continue;
    }
    if (endedInTurn_ == kEndedPerTurn) return;
    ++endedInTurn_;
    const JobKey next{array->id, indexAt(array->elements->indexes, array->elements->next)};
    finish(jobs_.takeOut(next), {.time = context_.now().wall, .reason = array->killedBy});
  }
}

std::optional<SteadyTime> JobFinisher::deadline() const {
  if (killedArrays_.empty()) return std::nullopt;
  return context_.now().steady + Millis(1);
}

}  // namespace ferry
