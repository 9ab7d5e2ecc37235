#include "gateway/core/origin/job_controller.h"

#include <fmt/core.h>

#include <memory>

#include "gateway/policy/admission/amendment.h"
#include "schema/logic/indexes.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

bool holdsAfterwards(const Command& command) {
  return command.request.action == Action::RequeueHeld;
}

JobEvent requeueRequested(const Command& command, WallTime now) {
  return {.time = now,
          .kind = EventKind::RequeueRequested,
          .text = command.user,
          .request = command.request.token};
}

// Only a resume and a signal can apply to an array's placed elements and not to the others.
JobEvent requestedOfElements(const Command& command, WallTime now) {
  const ControlJobs& request = command.request;
  if (request.action == Action::Resume)
    return {now, EventKind::ResumeRequested, command.user, 0, request.token};
  return {now, EventKind::SignalRequested, command.user, request.signal, request.token};
}

}  // namespace

ControlOutcome JobController::control(JobKey key, const Command& command) {
  // An element is taken out of its array only for a command that changes it.
  if (const Job* array = jobs_.findHolder(key)) {
    const ControlDecision decision =
        decideControl(command, *array->spec.jobClass, Phase::Unset, array->intent, array->events,
                      context_.now().wall);
    if (decision.outcome == ControlOutcome::NotAtOrigin) return ControlOutcome::NotStarted;
    if (!decision.control) return decision.outcome;
  }
  const Job& job = jobs_.takeOut(key);
  return job.elements ? controlArray(job, command) : controlJob(job, command);
}

ControlOutcome JobController::controlArray(const Job& array, const Command& command) {
  if (const auto outcome = checkCommand(command, *array.spec.jobClass, array.events))
    return *outcome;
  const ControlDecision decision = decideControl(command, *array.spec.jobClass, Phase::Unset,
                                                 array.intent, array.events, context_.now().wall);
  ControlOutcome outcome = command.requeues() ? ControlOutcome::NotStarted : decision.outcome;
  if (decision.control) {
    jobs_.update(array, [&](Job& record) {
      addEvent(record.events.edit(), decision.event);
      record.intent = decision.control->intent;
      if (record.killedBy == EndReason::None) record.killedBy = decision.control->reason;
    });
  }
  for (const Job* next = jobs_.after(array.key()); next != nullptr && next->id == array.id;) {
    // The key is taken first, since the element may end here and now.
    const JobKey key = next->key();
    if (controlJob(*next, command) == ControlOutcome::Accepted) outcome = ControlOutcome::Accepted;
    next = jobs_.after(key);
  }
  // The array keeps the request's token, or a repeat would act on elements that have started since.
  if (!decision.control && outcome == ControlOutcome::Accepted) {
    const WallTime now = context_.now().wall;
    const JobEvent event =
        command.requeues() ? requeueRequested(command, now) : requestedOfElements(command, now);
    jobs_.update(array, [&](Job& record) { addEvent(record.events.edit(), event); });
  }
  return outcome;
}

ControlOutcome JobController::controlJob(const Job& job, const Command& command) {
  if (const auto outcome = checkCommand(command, *job.spec.jobClass, job.events)) return *outcome;
  if (command.request.action == Action::Remove) return remove(job, command);
  if (command.requeues()) return requeue(job, command);
  // While a job is being requeued, its attempt is killed, and a command applies to the run that
  // comes next.
  const bool requeueing = job.afterwards != AfterKill::End;
  const Phase phase = requeueing && phaseOf(job) == Phase::Ended ? Phase::Unset : phaseOf(job);
  const Intent nextIntent = job.afterwards == AfterKill::Hold ? Intent::Stop : Intent::Run;
  const ControlDecision decision =
      decideControl(command, *job.spec.jobClass, phase, requeueing ? nextIntent : job.intent,
                    job.events, context_.now().wall);
  if (!decision.control) return decision.outcome;
  Control control = *decision.control;
  jobs_.update(job, [&](Job& record) {
    addEvent(record.events.edit(), decision.event);
    if (control.intent == Intent::Unchanged) return;
    if (control.intent == Intent::Kill) {
      if (record.killedBy == EndReason::None || requeueing) record.killedBy = control.reason;
      record.afterwards = AfterKill::End;
    } else if (requeueing) {
      record.afterwards = control.intent == Intent::Stop ? AfterKill::Hold : AfterKill::Requeue;
      control = {.intent = Intent::Kill, .reason = record.killedBy};
    }
    if (control.intent != record.intent) record.heldFor = Cause::Unlisted;
    record.intent = control.intent;
  });
  if (job.placement) {
    dispatcher_.tell(job, control);
  } else if (job.intent == Intent::Kill) {
    finisher_.finish(job, {.time = context_.now().wall, .reason = job.killedBy});
  }
  return decision.outcome;
}

ControlOutcome JobController::remove(const Job& job, const Command& command) {
  const WallTime now = context_.now().wall;
  jobs_.update(job, [&](Job& record) {
    addEvent(record.events.edit(),
             {now, EventKind::KillRequested, command.user, kSignalKill, command.request.token});
  });
  const bool byOwner = job.spec.jobClass->user == command.user;
  giveUp(job, {.time = now, .reason = byOwner ? EndReason::ForceOwner : EndReason::ForceAdmin});
  return ControlOutcome::Accepted;
}

// Ends the job here without waiting for its executor. If its result is already known, that stands.
void JobController::giveUp(const Job& job, RunResult result) {
  const JobKey key = job.key();
  const std::shared_ptr<const Placement> released =
      phaseOf(job) == Phase::Ended && isForwarded(job) ? job.placement : nullptr;
  KeptOutput kept;
  if (job.placement) {
    dispatcher_.disown(job, result.reason);
    if (const std::optional<RunResult>& known = job.placement->execution.result) {
      result = *known;
      kept.problem =
          fmt::format("the job was given up before its output had been copied from cluster <{}>",
                      job.placement->cluster);
    }
  }
  finisher_.finish(job, std::move(result), std::move(kept));
  if (released) dispatcher_.tellConclusion(key, *released);
}

Abandoned JobController::abandon(const std::string& executor, const std::string& user) {
  const RunResult lost{.time = context_.now().wall,
                       .reason = EndReason::Lost,
                       .message = fmt::format("{} gave up on cluster {}", user, executor)};
  Abandoned outcome;
  for (const Job* job : jobs_.placedAt(executor)) {
    if (runsAgain(*job, job->placement->execution.result.value_or(lost))) {
      dispatcher_.disown(*job, EndReason::ForceAdmin);
      finisher_.requeue(*job, lost.message);
      ++outcome.requeued;
    } else {
      giveUp(*job, lost);
      ++outcome.ended;
    }
  }
  return outcome;
}

ControlOutcome JobController::requeue(const Job& job, const Command& command) {
  if (job.adopted) return ControlOutcome::ScriptGone;
  if (!job.placement) return ControlOutcome::NotStarted;
  jobs_.update(job, [&](Job& record) {
    addEvent(record.events.edit(), requeueRequested(command, context_.now().wall));
    record.intent = Intent::Kill;
    record.killedBy = record.spec.jobClass->user == command.user ? EndReason::RequeueOwner
                                                                 : EndReason::RequeueAdmin;
    record.afterwards = holdsAfterwards(command) ? AfterKill::Hold : AfterKill::Requeue;
  });
  if (phaseOf(job) != Phase::Ended)
    dispatcher_.tell(job, {.intent = Intent::Kill, .reason = job.killedBy});
  return ControlOutcome::Accepted;
}

ControlOutcome JobController::requeueEnded(JobView ended, const Command& command) {
  if (const auto outcome = checkCommand(command, *ended.spec.jobClass, ended.events))
    return *outcome;
  const JobId id = ended.ref.id;
  if (ended.array) return ControlOutcome::AlreadyFinished;
  std::optional<StoredSubmission> submission = ledger_.findSubmission(id);
  if (ended.adopted || !submission || !ledger_.hasContent(ended.spec.script) ||
      !ledger_.hasContent(ended.spec.environment)) {
    return ControlOutcome::ScriptGone;
  }
  // A job that ended before it was placed may never have had its dependency met, so it waits for
  // that again.
  std::shared_ptr<const StartCondition> gate;
  if (!ended.placement) {
    const JobDetails& details = submission->details;
    const std::optional<Submit> asked = askedIn(*submission);
    if (!asked) return ControlOutcome::ScriptGone;
    // Names match only earlier jobs, since a later one may be waiting for this job.
    GateOrFailure made = gates_.make(ended.spec.jobClass->user, *asked, {.from = id});
    if (std::holds_alternative<Failure>(made)) return ControlOutcome::ScriptGone;
    gate =
        gateAt(jobs_, std::get<0>(std::move(made)), placesBelow(details.indexes, ended.ref.index));
  }
  if (ended.ref.index != 0) {
    if (jobs_.reopenArray(id) == nullptr) return ControlOutcome::ScriptGone;
    jobs_.countEndedElement(id, ended.result.value_or(RunResult()), Sign::Remove);
  }
  if (ended.placement && ended.result)
    addRun(ended.earlierRuns, *ended.spec.jobClass, *ended.placement, *ended.result);
  ledger_.dropHistory(ended.ref);
  // It is written again, in case a clean-up task drops it in this very turn.
  ledger_.addSubmission(std::move(*submission));
  addEvent(ended.events, requeueRequested(command, context_.now().wall));
  addEvent(ended.events, {context_.now().wall, EventKind::Requeued});
  // An attempt number is skipped, so that the clean-up tasks of the earlier end never match a later
  // one.
  jobs_.add({.id = id,
             .epoch = ended.lastAttempt.epoch,
             .spec = std::move(ended.spec),
             .intent = holdsAfterwards(command) ? Intent::Stop : Intent::Run,
             .submittedHeld = ended.submittedHeld,
             .lastAttempt = ended.lastAttempt.attempt.next(),
             .index = ended.ref.index,
             .events = std::move(ended.events),
             .gate = std::move(gate),
             .earlierRuns = std::move(ended.earlierRuns)});
  return ControlOutcome::Accepted;
}

}  // namespace ferry
