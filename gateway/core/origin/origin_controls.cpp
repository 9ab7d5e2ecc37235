// What people ask of jobs: stop, resume, signal, kill, requeue, and give up.
#include <fmt/core.h>

#include "gateway/core/origin/gates.h"
#include "gateway/core/origin/origin.h"
#include "gateway/policy/admission/amendment.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

Afterwards afterwardsOf(Action action) {
  return action == Action::RequeueHeld ? Afterwards::Hold : Afterwards::Requeue;
}

JobEvent requeueRequested(const Command& command, WallTime now) {
  return {.time = now,
          .kind = EventKind::RequeueRequested,
          .text = command.user,
          .request = command.request.token};
}

}  // namespace

ControlOutcome Origin::control(JobKey key, const Command& command) {
  // A request that changes nothing leaves the element inside.
  if (const Job* array = findHolder(key)) {
    const ControlDecision decision = decideControl(command, *array->spec.jobClass, Phase::Unset,
                                                   array->intent, array->events, context_.now.wall);
    if (decision.outcome == ControlOutcome::NotAtOrigin) return ControlOutcome::NotStarted;
    if (!decision.control) return decision.outcome;
  }
  Job& job = own(key);
  return job.elements ? controlArray(job, command) : controlJob(job, command);
}

ControlOutcome Origin::controlArray(Job& array, const Command& command) {
  if (const auto outcome = screen(command, *array.spec.jobClass, array.events)) return *outcome;
  const ControlDecision decision = decideControl(command, *array.spec.jobClass, Phase::Unset,
                                                 array.intent, array.events, context_.now.wall);
  ControlOutcome outcome = command.requeues() ? ControlOutcome::NotStarted : decision.outcome;
  if (decision.control) {
    update(array, [&] {
      addEvent(array.events, decision.event);
      array.intent = decision.control->intent;
      if (array.killedBy == EndReason::None) array.killedBy = decision.control->reason;
    });
  }
  const JobId id = array.id;
  for (auto next = jobs_.upper_bound({id}); next != jobs_.end() && next->first.id == id;) {
    if (controlJob((next++)->second, command) == ControlOutcome::Accepted)
      outcome = ControlOutcome::Accepted;
  }
  return outcome;
}

ControlOutcome Origin::controlJob(Job& job, const Command& command) {
  if (const auto outcome = screen(command, *job.spec.jobClass, job.events)) return *outcome;
  if (command.request.action == Action::Remove) return remove(job, command);
  if (command.requeues()) return requeue(job, command);
  // A job that is being requeued is not finished, though its attempt is.
  const bool requeueing = job.afterwards != Afterwards::End;
  const Phase phase = requeueing && phaseOf(job) == Phase::Ended ? Phase::Unset : phaseOf(job);
  const Intent intent = job.afterwards == Afterwards::Hold ? Intent::Stop : Intent::Run;
  const ControlDecision decision =
      decideControl(command, *job.spec.jobClass, phase, requeueing ? intent : job.intent,
                    job.events, context_.now.wall);
  if (!decision.control) return decision.outcome;
  Control control = *decision.control;
  update(job, [&] {
    addEvent(job.events, decision.event);
    if (control.intent == Intent::Kill) {
      if (job.killedBy == EndReason::None || requeueing) job.killedBy = control.reason;
      job.afterwards = Afterwards::End;
    } else if (requeueing && control.intent != Intent::Recall) {
      job.afterwards = control.intent == Intent::Stop ? Afterwards::Hold : Afterwards::Requeue;
      control = {.intent = Intent::Kill, .reason = job.killedBy};
    }
    if (control.intent != Intent::Recall) job.intent = control.intent;
  });
  if (job.placement) {
    tellExecutor(job, control);
  } else if (job.intent == Intent::Kill) {
    finish(job, {.time = context_.now.wall, .reason = job.killedBy});
  }
  return decision.outcome;
}

void Origin::tellExecutor(const Job& job, Control control) {
  const Placement& placement = *job.placement;
  control.key = placement.key;
  control.paused = placement.paused;
  if (Channel* channel = router_.find(placement.cluster);
      channel != nullptr && control.intent != Intent::Run) {
    channel->withdraw(placement.key);
  }
  router_.send(placement.cluster, std::move(control));
}

ControlOutcome Origin::remove(Job& job, const Command& command) {
  const EndReason reason =
      job.spec.jobClass->user == command.user ? EndReason::ForceOwner : EndReason::ForceAdmin;
  addEvent(job.events, {context_.now.wall, EventKind::KillRequested, command.user, kSignalKill,
                        command.request.token});
  giveUp(job, {.time = context_.now.wall, .reason = reason});
  return ControlOutcome::Accepted;
}

// Ends the job here without its executor's word. If its result is already known, that stands.
void Origin::giveUp(Job& job, RunResult result) {
  KeptOutput kept;
  if (job.placement) {
    disown(job, result.reason);
    if (const std::optional<RunResult>& known = job.placement->execution.result) {
      result = *known;
      kept.problem =
          fmt::format("the job was given up before its output had been copied from cluster <{}>",
                      job.placement->cluster);
    }
  }
  finish(job, std::move(result), std::move(kept));
}

// Whatever the executor says of the attempt after this is dismissed.
void Origin::disown(const Job& job, EndReason reason) {
  if (phaseOf(job) == Phase::Ended) {
    router_.send(job.placement->cluster, Release{job.placement->key, true});
    // A large file may be half way home.
    const Account* owner = context_.rules.directory.findAccount(job.spec.jobClass->user);
    if (owner != nullptr && job.spec.jobClass->copiesFiles) {
      context_.ledger.write(CleanupTask{context_.now.wall + context_.config().cleanPeriod,
                                        CleanupKind::RemoveKeptOutput, job.placement->key, *owner});
    }
  } else {
    charge(job, {.time = context_.now.wall});
    tellExecutor(job, {.intent = Intent::Kill, .reason = reason, .signal = kSignalKill});
  }
}

Abandoned Origin::abandon(const std::string& executor, const std::string& user) {
  Abandoned outcome;
  for (const JobKey key : jobsAt(executor)) {
    Job& job = jobs_.at(key);
    const RunResult lost{.time = context_.now.wall,
                         .reason = EndReason::Lost,
                         .message = fmt::format("{} gave up on cluster {}", user, executor)};
    if (runsAgain(job, job.placement->execution.result.value_or(lost))) {
      disown(job, EndReason::ForceAdmin);
      backToWaiting(job, lost.message);
      ++outcome.requeued;
    } else {
      giveUp(job, lost);
      ++outcome.ended;
    }
  }
  return outcome;
}

ControlOutcome Origin::requeue(Job& job, const Command& command) {
  if (job.adopted) return ControlOutcome::ScriptGone;
  if (!job.placement) return ControlOutcome::NotStarted;
  update(job, [&] {
    addEvent(job.events, requeueRequested(command, context_.now.wall));
    job.intent = Intent::Kill;
    job.killedBy =
        job.spec.jobClass->user == command.user ? EndReason::RequeueOwner : EndReason::RequeueAdmin;
    job.afterwards = afterwardsOf(command.request.action);
  });
  if (phaseOf(job) != Phase::Ended)
    tellExecutor(job, {.intent = Intent::Kill, .reason = job.killedBy});
  return ControlOutcome::Accepted;
}

ControlOutcome Origin::revive(JobView ended, const Command& command) {
  if (const auto outcome = screen(command, *ended.spec.jobClass, ended.events)) return *outcome;
  Ledger& ledger = context_.ledger;
  const JobId id = ended.ref.id;
  if (ended.array) return ControlOutcome::AlreadyFinished;
  std::optional<StoredSubmission> submission = ledger.findSubmission(id);
  if (ended.adopted || !submission || !ledger.hasContent(ended.spec.script) ||
      !ledger.hasContent(ended.spec.environment)) {
    return ControlOutcome::ScriptGone;
  }
  // A job that ended while it waited must wait again.
  std::shared_ptr<const Gate> gate;
  if (!ended.placement) {
    const JobDetails& details = submission->details;
    const std::optional<Submit> asked = askedIn(*submission);
    if (!asked) return ControlOutcome::ScriptGone;
    GateOrFailure made = gateFor(context_, *this, ended.spec.jobClass->user, *asked, id);
    if (std::holds_alternative<Failure>(made)) return ControlOutcome::ScriptGone;
    gate =
        gateAt(*this, std::get<0>(std::move(made)), placesBelow(details.indexes, ended.ref.index));
  }
  if (ended.ref.index != 0) {
    if (reopenArray(id) == nullptr) return ControlOutcome::ScriptGone;
    noteEnded(id, ended.result.value_or(RunResult()), Sign::Remove);
  }
  if (ended.placement && ended.result)
    addRun(ended.earlierRuns, *ended.spec.jobClass, *ended.placement, *ended.result);
  ledger.dropHistory(ended.ref);
  // Written again, in case the history forgets the job in this very turn.
  ledger.addSubmission(std::move(*submission));
  addEvent(ended.events, requeueRequested(command, context_.now.wall));
  addEvent(ended.events, {context_.now.wall, EventKind::Requeued});
  const Job& job =
      add({.id = id,
           .epoch = ended.lastAttempt.epoch,
           .spec = std::move(ended.spec),
           .intent = afterwardsOf(command.request.action) == Afterwards::Hold ? Intent::Stop
                                                                              : Intent::Run,
           .submittedHeld = ended.submittedHeld,
           // A number is skipped, so that the clean-up tasks of the earlier end never match a later
           // one.
           .lastAttempt = ended.lastAttempt.attempt.next(),
           .events = std::move(ended.events),
           .index = ended.ref.index,
           .gate = std::move(gate),
           .earlierRuns = std::move(ended.earlierRuns)});
  changed_.insert(job.key());
  indexName(job);
  return ControlOutcome::Accepted;
}

bool Origin::runsAgain(const Job& job, const RunResult& result) {
  const bool rerun =
      job.spec.rerunnable && result.reason == EndReason::Lost && job.intent != Intent::Kill;
  return !job.adopted && (rerun || job.afterwards != Afterwards::End);
}

void Origin::backToWaiting(Job& job, std::string cause) {
  update(job, [&] {
    if (job.afterwards != Afterwards::End) {
      cause.clear();
      job.intent = job.afterwards == Afterwards::Hold ? Intent::Stop : Intent::Run;
    }
    addEvent(job.events, {context_.now.wall, EventKind::Requeued, std::move(cause)});
    job.afterwards = Afterwards::End;
    job.killedBy = EndReason::None;
    addRun(job.earlierRuns, *job.spec.jobClass, *job.placement,
           job.placement->execution.result.value_or(RunResult{.time = context_.now.wall}));
    job.placement = nullptr;
  });
  context_.roomChanged = true;
  context_.inform(fmt::format("job {} is requeued", toString(job.key().ref())), subjectOf(job));
}

}  // namespace ferry
