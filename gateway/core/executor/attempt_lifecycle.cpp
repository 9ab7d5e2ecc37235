#include "gateway/core/executor/attempt_lifecycle.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/executor/attempt_views.h"
#include "gateway/policy/placement/explanation.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/run_use.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// The history has one entry for a received job, which its next attempt here replaces.
std::vector<RunUse> runsBefore(const Ledger& ledger, const AttemptKey& key) {
  if (key.attempt.value <= 1) return {};
  std::optional<JobView> former = ledger.findEnded(key.job());
  if (!former || former->lastAttempt.epoch != key.epoch) return {};
  if (former->lastAttempt.attempt != key.attempt && former->placement && former->result)
    addRun(former->earlierRuns, *former->spec.jobClass, *former->placement, *former->result);
  return std::move(former->earlierRuns);
}

}  // namespace

void AttemptLifecycle::enter(AttemptEntry& entry, Execution execution) {
  const Attempt& attempt = entry.attempt;
  const Phase before = entry.phase();
  ChangeTracker& changes = tables_.changes;
  if (before == Phase::Starting && queuesJobs(context_.config())) {
    attempts_.counters().noteStarted(attempt.key);
    changes.reschedule();
  }
  attempts_.update(entry, [&](Attempt& record) {
    addPhaseEvent(record.events, before, execution, context_.now().wall);
    record.execution = std::move(execution);
    record.execution.slowInputs = false;
  });
  if (isOver(entry.phase())) entry.drive.delay.reset();
  if (isOver(entry.phase()) && !owesChanges(attempt.details, attempt.execution))
    giveUpInputs(entry);
  if (attempt.execution.extension) extendable_.push_back(attempt.key);
  // The time at which it gives up its room has changed, and plans rest on that.
  if (isAlive(before) && context_.config().policy.planner) changes.reschedule();
  if (holdsSlots(before) && !holdsSlots(entry.phase())) {
    changes.reschedule();
    // An attempt that failed to launch is no sign that the next one will do better.
    if (entry.phase() == Phase::Ended || !attempt.execution.refusal)
      changes.raiseCapacityGeneration();
  }
  const auto submitted = std::exchange(entry.drive.launch.firstSubmitted, std::nullopt);
  if (submitted && attempt.execution.start)
    turn_.times.push_back({StepTime::Step::Launch, context_.now().steady - *submitted});
  if (!isOwn(context_, attempt)) {
    changes.noteProgress(attempt.key.job());
    logOutcome(attempt.key, attempt.execution);
  }
  report(entry);
}

void AttemptLifecycle::end(AttemptEntry& entry, RunResult result) {
  Execution execution = entry.attempt.execution;
  // Without a result from the runner, nobody knows whether the private folder is empty, so it is
  // kept.
  const bool keepsFolder =
      result.scratchKept ||
      (execution.start && (execution.start->scratch || execution.start->workspaceCopy) &&
       !result.hasExitCode);
  result.keptUntil =
      keepsFolder ? context_.now().wall + context_.config().keepFilesPeriod : WallTime();
  if (entry.drive.outlivedReservation && result.reason == EndReason::Admin)
    result.message = "its reservation has ended";
  if (!isOwn(context_, entry.attempt))
    tables_.charge({entry.jobClass.get(), false, startTimeOf(execution)}, result, ledger_);
  execution.phase = Phase::Ended;
  execution.result = std::move(result);
  enter(entry, std::move(execution));
}

void AttemptLifecycle::doubt(AttemptEntry& entry) {
  attempts_.update(entry, [](Attempt& record) {
    record.mayHaveRun = true;
    // An attempt that was given back must not start now, whatever the spool says.
    if (record.execution.phase == Phase::Returned && record.intent == Intent::Run)
      record.intent = Intent::Recall;
    record.execution = {.phase = record.account ? Phase::Waiting : Phase::Unset,
                        .account = record.execution.account};
  });
  tables_.changes.reschedule();
}

void AttemptLifecycle::noteQueued(AttemptEntry& entry, const std::string& reason) {
  const Attempt& attempt = entry.attempt;
  LaunchProgress& launch = entry.drive.launch;
  const bool own = isOwn(context_, attempt);
  // A back end would keep a job waiting for ever that no hosts can run, so that is given back.
  if (const auto here = routeIfTooBigHere(tables_.placementInputs(), *entry.jobClass))
    launch.refusal = explain(context_.config(), *entry.jobClass, *here);
  if (!launch.refusal && !own)
    launch.refusal = context_.rules().refuseIfStopped(attempt.key.origin, attempt.queue);
  if (launch.backendReason != reason || !attempts_.inBackendQueue().contains(attempt.key))
    tables_.changes.readvertise();
  launch.backendReason = reason;
  if (entry.phase() == Phase::Starting && attempts_.markInBackendQueue(entry)) report(entry);
}

void AttemptLifecycle::release(AttemptEntry& entry, const Release& release) {
  const Attempt& attempt = entry.attempt;
  const Config& config = context_.config();
  const std::optional<RunResult>& result = attempt.execution.result;
  if (result && !isOwn(context_, attempt)) {
    JobView ended = viewOf(context_, entry);
    // A rewound origin takes the job back from this record only if its class fits its details.
    if (attempt.spec.jobClass->inWorkspace) {
      JobClass jobClass = *entry.jobClass;
      jobClass.inWorkspace = true;
      ended.spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
    }
    if (release.keepOutput && !result->delivered)
      ended.kept.problem = "the job's own cluster has not taken its output";
    ended.conclusion = release.conclusion;
    ended.earlierRuns = runsBefore(ledger_, attempt.key);
    ledger_.addHistory(std::move(ended), config);
    tables_.changes.noteProgress(attempt.key.job());
  }
  const auto cleanUpAfter = [&](Seconds period, CleanupKind kind) {
    if (attempt.account)
      ledger_.write(CleanupTask{context_.now().wall + period, kind, attempt.key, *attempt.account});
  };
  if (!release.keepOutput && owesChanges(attempt.details, attempt.execution)) giveUpInputs(entry);
  cleanUpAfter(release.keepOutput ? config.keepFilesPeriod : kLinger,
               CleanupKind::RemoveAttemptFolder);
  if (result && (result->scratchKept || result->keptUntil != WallTime()))
    cleanUpAfter(release.tookLeftovers ? kLinger : config.keepFilesPeriod,
                 CleanupKind::RemoveScratch);
  attempts_.remove(entry);
}

void AttemptLifecycle::updateConclusion(const Release& release) {
  if (release.conclusion.state == JobState::Unset) return;
  std::optional<JobView> ended = ledger_.findEnded(release.key.job());
  if (!ended || ended->lastAttempt.epoch != release.key.epoch ||
      ended->conclusion == release.conclusion)
    return;
  ended->conclusion = release.conclusion;
  ledger_.addHistory(std::move(*ended), context_.config());
  tables_.changes.noteReceivedChange(release.key.job());
}

void AttemptLifecycle::giveUpInputs(const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  if (!entry.hasInputs || !attempt.account) return;
  const bool hasCopies =
      !attempt.details->workspace.root.empty() || !imagePath(attempt.details->container).empty();
  turn_.spentInputs.push_back(
      {attempt.key, *attempt.account, attempt.spec.jobClass->user, hasCopies});
}

void AttemptLifecycle::report(const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  Execution execution = attempt.execution;
  if (attempts_.inBackendQueue().contains(attempt.key)) execution.phase = Phase::Waiting;
  router_.send(attempt.key.origin,
               Report{.key = attempt.key,
                      .execution = std::move(execution),
                      .askedThere = attempt.askedHere ? attempt.intent : Intent::Run,
                      .killedBy = attempt.killedBy,
                      .capacityGeneration = tables_.changes.counters().capacityGeneration});
}

void AttemptLifecycle::refuse(const AttemptKey& key, std::optional<Verdict> refusal) {
  Execution execution{.phase = Phase::Returned, .refusal = std::move(refusal)};
  logOutcome(key, execution);
  router_.send(key.origin,
               Report{.key = key,
                      .execution = std::move(execution),
                      .capacityGeneration = tables_.changes.counters().capacityGeneration});
}

// A refusal for want of room is routine, and is not logged.
void AttemptLifecycle::logOutcome(const AttemptKey& key, const Execution& execution) {
  const std::optional<Verdict>& refusal = execution.refusal;
  if (refusal && (refusal->obstacle == Obstacle::AccountRefused ||
                  refusal->obstacle == Obstacle::NotReceiving)) {
    turn_.warn(fmt::format("refused job {}: {}", toString(key.job()), wordsOf(*refusal).reason),
               attemptSubject(key, context_.cluster(), execution.account));
  } else if (execution.result) {
    turn_.inform(fmt::format("job {} of {} ended as {}", toString(key.job()), execution.account,
                             stateName(finalState(*execution.result))),
                 attemptSubject(key, context_.cluster(), execution.account));
  }
}

}  // namespace ferry
