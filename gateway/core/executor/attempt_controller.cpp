#include "gateway/core/executor/attempt_controller.h"

namespace ferry {
namespace {

// A kill is final. A recall asks nothing of a job that has started, and must not undo a user's
// hold.
bool replacesIntent(Intent asked, const AttemptEntry& entry) {
  const Intent present = entry.attempt.intent;
  if (asked == Intent::Unchanged || present == Intent::Kill) return false;
  return asked != Intent::Recall || (!isAlive(entry.phase()) && present != Intent::Stop);
}

// Slurm's scripts requeue themselves, and reach only the cluster that they run at. The origin of a
// job from `sbatch` is recent enough to run it again when the report asks for that.
bool mayRequeueHere(const AttemptEntry& entry, const Command& command) {
  const Attempt& attempt = entry.attempt;
  return command.request.action == Action::Requeue && attempt.spec.fromSlurm &&
         attempt.spec.rerunnable && isAlive(entry.phase()) &&
         (attempt.intent != Intent::Kill || isRequeue(attempt.killedBy));
}

ControlDecision requeueHere(const AttemptEntry& entry, const Command& command, WallTime now) {
  const bool byOwner = entry.jobClass->user == command.user;
  return {.control = Control{.intent = Intent::Kill,
                             .reason = byOwner ? EndReason::RequeueOwner : EndReason::RequeueAdmin},
          .event = {now, EventKind::RequeueRequested, command.user, 0, command.request.token}};
}

}  // namespace

void AttemptController::apply(const std::string& origin, const Control& control) {
  if (AttemptEntry* entry = attempts_.findFrom(origin, control.key))
    follow(*entry, control, Requester::Origin);
}

void AttemptController::apply(const std::string& origin, const Release& release) {
  AttemptEntry* entry = attempts_.findFrom(origin, release.key);
  if (release.key.origin != origin) return;
  if (entry == nullptr) return lifecycle_.updateConclusion(release);
  if (isOver(entry->phase())) return lifecycle_.release(*entry, release);
  // Nobody wants its result any more. Its end is reported, and the origin then releases it again.
  follow(*entry, {.intent = Intent::Kill}, Requester::Origin);
}

ControlOutcome AttemptController::control(const AttemptKey& key, const Command& command) {
  AttemptEntry& entry = *attempts_.find(key);
  ControlDecision decision =
      decideControl(command, *entry.jobClass, entry.phase(), entry.attempt.intent,
                    entry.attempt.events, context_.now().wall);
  if (decision.outcome == ControlOutcome::NotAtOrigin && mayRequeueHere(entry, command))
    decision = requeueHere(entry, command, context_.now().wall);
  if (decision.control) {
    attempts_.update(entry, [&](Attempt& record) {
      addEvent(record.events, decision.event);
      // A kill calls off a requeue that was asked for here.
      if (decision.event.kind == EventKind::KillRequested && record.askedHere &&
          isRequeue(record.killedBy))
        record.killedBy = decision.control->reason;
    });
    follow(entry, *decision.control, Requester::ThisCluster);
  }
  return decision.outcome;
}

void AttemptController::follow(AttemptEntry& entry, const Control& control, Requester requester) {
  if (isOver(entry.phase())) return;
  const bool killsAtOnce = control.intent == Intent::Kill && control.signal == kSignalKill;
  const bool changesIntent = replacesIntent(control.intent, entry);
  attempts_.update(entry, [&](Attempt& record) {
    if (requester == Requester::Origin) record.paused = control.paused;
    record.killAtOnce |= killsAtOnce;
    if (!changesIntent) return;
    record.intent = control.intent;
    record.askedHere = requester == Requester::ThisCluster;
    if (control.intent == Intent::Kill) record.killedBy = asKillReason(control.reason);
  });
  RunnerRequests& runner = entry.drive.runner;
  if (!killsAtOnce && isAlive(entry.phase()) && control.signal > 0 &&
      runner.signals.size() < kMaxQueuedSignals)
    runner.signals.push_back(control.signal);
  // A suspended job may have been stopped by somebody else, so its runner is told again even if the
  // intent is the same.
  const bool asksOfRunner = control.intent != Intent::Recall && control.intent != Intent::Unchanged;
  if (killsAtOnce || (asksOfRunner && entry.phase() == Phase::Suspended)) runner.told.reset();
  driver_.driveNow(entry);
}

std::uint64_t AttemptController::abandon(const std::string& origin) {
  std::uint64_t givenBack = 0;
  for (AttemptEntry* entry : attempts_.sentBy(origin)) {
    if (entry->phase() == Phase::Waiting && !entry->attempt.mayHaveRun) {
      driver_.giveBack(*entry, std::nullopt);
      ++givenBack;
    }
    // Its report stays in the outbox and its output in the spool, in case the origin does come
    // back.
    if (isOver(entry->phase())) lifecycle_.release(*entry, {.keepOutput = true});
  }
  return givenBack;
}

void AttemptController::followRunWindows() {
  for (AttemptEntry* entry : attempts_.sentBy()) {
    if (isAlive(entry->phase())) driver_.drive(*entry);
  }
}

void AttemptController::followReservations() {
  const LocalCapacity& local = tables_.capacity.local;
  for (AttemptEntry* entry : attempts_.sentBy()) {
    const Reservations::Entry* reservation =
        local.reservations.find(reservationId(*entry->jobClass));
    if (reservation == nullptr || reservation->isOn) continue;
    if (isAlive(entry->phase()) || entry->isAboutToRun()) {
      if (reservation->record.spec.open || entry->attempt.intent == Intent::Kill) continue;
      entry->drive.outlivedReservation = true;
      follow(*entry, {.intent = Intent::Kill, .reason = EndReason::Admin}, Requester::ThisCluster);
    } else if (entry->phase() == Phase::Starting) {
      entry->drive.launch.refusal = local.reservations.whyNot(context_.rules(), *entry->jobClass,
                                                              local.allHosts(context_.config()));
      driver_.drive(*entry);
    }
  }
  intake_.recheckWaiting();
}

}  // namespace ferry
