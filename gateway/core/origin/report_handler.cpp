#include "gateway/core/origin/report_handler.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/origin/conclusions.h"
#include "gateway/core/origin/job_mail.h"
#include "gateway/core/peers/peer_bounds.h"
#include "gateway/policy/hosts/misfit.h"
#include "schema/logic/abilities.h"
#include "schema/logic/retry_rules.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

bool opensInTime(const Route& route) {
  return route.obstacle == Obstacle::None || passesWithTime(route.obstacle);
}

// Another cluster's REQUEUE alone must not make a job run twice, so the job or its own queue must
// allow that too.
bool requeuesAtLimit(const Config& config, const Job& job, const Execution& ended) {
  if (ended.result->reason != EndReason::RunLimit || !ended.extension ||
      !ended.extension->requeues || isInteractive(*job.spec.jobClass))
    return false;
  const QueueConfig* queue = config.findQueue(job.spec.jobClass->queue);
  return job.spec.rerunnable ||
         (queue != nullptr && queue->policy.extendable && queue->policy.extendable->requeues);
}

// A job that was refused at once never really left, so its history does not grow with each refusal.
void recordReturn(Job& job, bool refused, WallTime now) {
  const bool justForwarded = !job.events.empty() && job.events->back().kind == EventKind::Forwarded;
  if (refused && phaseOf(job) == Phase::Unset && justForwarded) {
    job.events.edit().pop_back();
  } else if (isForwarded(job)) {
    addEvent(job.events.edit(), {now, EventKind::Returned, job.placement->cluster});
  }
}

// The job may have come back because a user at its executor stopped or killed it.
void followWhatWasAskedThere(Job& job, const Report& report, WallTime now) {
  const bool kills = report.askedThere == Intent::Kill;
  if (job.intent == Intent::Kill || (!kills && report.askedThere != Intent::Stop)) return;
  addEvent(job.events.edit(), {now, kills ? EventKind::KillRequested : EventKind::StopRequested,
                               "at cluster " + job.placement->cluster});
  job.intent = report.askedThere;
  if (kills) job.killedBy = asKillReason(report.killedBy);
}

// The request counts even if the job then ended by itself, as a script does that requeues itself.
bool wasRequeuedThere(const Job& job, const Report& report) {
  return report.execution.phase == Phase::Ended && report.askedThere == Intent::Kill &&
         isRequeue(report.killedBy) && job.spec.rerunnable && !job.adopted &&
         job.intent != Intent::Kill;
}

void followRequeueThere(Job& job, const Report& report, WallTime now) {
  addEvent(job.events.edit(),
           {now, EventKind::RequeueRequested, "at cluster " + job.placement->cluster});
  job.afterwards = job.intent == Intent::Stop ? AfterKill::Hold : AfterKill::Requeue;
  job.intent = Intent::Kill;
  job.killedBy = report.killedBy;
}

}  // namespace

void ReportHandler::apply(const std::string& executor, Report report) {
  const Job* job = jobs_.findPlaced(executor, report.key);
  if (job == nullptr) return dismiss(executor, report.key, report.execution.phase);
  const Phase known = phaseOf(*job);
  // A phase that only a newer peer knows is read as Unset, and says nothing.
  if (known == Phase::Ended || (known != Phase::Unset && report.execution.phase == Phase::Unset))
    return;
  if (known == Phase::Unset && isForwarded(*job))
    turn_.times.push_back(
        {StepTime::Step::Forward, std::max(context_.now().wall - job->placement->time, Millis(0))});
  tables_.changes.reschedule();
  truncateToBounds(report.execution, context_.now().wall);
  if (report.execution.phase == Phase::Returned) {
    takeBack(*job, report);
  } else if (hasStarted(report.execution.phase) || !hasStarted(known)) {
    if (wasRequeuedThere(*job, report)) {
      jobs_.update(*job,
                   [&](Job& record) { followRequeueThere(record, report, context_.now().wall); });
    }
    advance(*job, std::move(report.execution));
  }
}

void ReportHandler::dismiss(const std::string& executor, const AttemptKey& key, Phase phase) {
  if (key.origin != context_.cluster()) {
    turn_.warn(fmt::format("{} spoke of a job that this cluster did not send it", executor),
               {.peer = executor});
  } else if (isOver(phase)) {
    // The output is kept there, since it may be all that remains of a job that was given up.
    router_.send(executor,
                 Release{.key = key,
                         .keepOutput = phase == Phase::Ended,
                         .conclusion = conclusionOf(jobs_, {key.id, key.index}, key.epoch)});
  } else {
    turn_.warn(fmt::format("{} has an attempt of job {} that is not its present one; ending it",
                           executor, key.id.value),
               {.job = toString(JobRef{"", key.id, key.index}), .peer = executor});
    router_.send(executor, Control{key, Intent::Kill, EndReason::Admin});
  }
}

void ReportHandler::advance(const Job& job, Execution execution) {
  const Phase before = phaseOf(job);
  learnFromProgress(job, execution);
  // A retry is recorded now, and not after the output has come, so that a `bkill` meanwhile can
  // call it off.
  const bool retried = execution.result && !job.adopted && job.intent != Intent::Kill &&
                       (callsForRetry(ledger_.detailsOf(job.id), *execution.result) ||
                        requeuesAtLimit(context_.config(), job, execution));
  Placement placement = *job.placement;
  placement.execution = std::move(execution);
  jobs_.update(job, [&](Job& record) {
    if (retried)
      record.afterwards = record.intent == Intent::Stop ? AfterKill::Hold : AfterKill::Requeue;
    addPhaseEvent(record.events.edit(), before, placement.execution, context_.now().wall);
    record.placement = std::make_shared<const Placement>(std::move(placement));
  });
  if (!hasStarted(before) && job.placement->execution.start)
    mailStart(context_, ledger_, turn_, job);
  if (phaseOf(job) != Phase::Ended) return;
  dispatcher_.charge(job, *job.placement->execution.result);
  collector_.collect(job);
}

void ReportHandler::takeBack(const Job& job, const Report& report) {
  const std::string executor = job.placement->cluster;
  const WallTime now = context_.now().wall;
  const std::optional<Verdict>& refusal = report.execution.refusal;
  router_.send(executor, Release{report.key});
  // An executor gives back a job that is known to have started only if it has lost its own record.
  if (const std::optional<RunResult> known = job.placement->execution.result)
    return finisher_.conclude(job, *known,
                              {.problem = fmt::format("cluster {} lost the output", executor)});
  if (hasStarted(phaseOf(job)) || job.adopted) {
    return finisher_.conclude(
        job, {.time = now,
              .reason = EndReason::Lost,
              .message = job.adopted ? "this gateway's store lost it before it started"
                                     : fmt::format("cluster {} lost its record of it", executor)});
  }
  if (job.afterwards != AfterKill::End) return finisher_.requeue(job, "");

  if (const FolderVisibility sight = report.execution.declined; sight > FolderVisibility::Same) {
    noteSight(job, sight);
  } else if (std::optional<Verdict> cause = refusal ? refusal : whyNotSendBack(job)) {
    backOff(job, std::move(*cause), report.capacityGeneration);
  }
  const bool launchFailed =
      refusal && refusal->obstacle == Obstacle::LaunchFailed && isForwarded(job);
  const bool hasNoOtherWay =
      launchFailed && std::ranges::none_of(dispatcher_.otherRoutes(job), opensInTime);
  jobs_.update(job, [&](Job& record) {
    recordReturn(record, refusal.has_value(), now);
    if (launchFailed) ++record.failedLaunches;
    if (hasNoOtherWay) holdIfOutOfRetries(record, *refusal);
    followWhatWasAskedThere(record, report, now);
    record.placement = nullptr;
  });
  if (job.intent == Intent::Kill) finisher_.finish(job, {.time = now, .reason = job.killedBy});
}

void ReportHandler::holdIfOutOfRetries(Job& job, const Verdict& refusal) {
  if (job.failedLaunches <= context_.config().launchRetries || job.intent != Intent::Run) return;
  job.failedLaunches = 0;
  job.intent = Intent::Stop;
  job.heldFor = Cause::HeldAfterFailedLaunches;
  const VerdictWords words = wordsOf(refusal);
  const std::string last = fmt::format("{}: {}", job.placement->cluster,
                                       words.detail.empty() ? words.reason : words.detail);
  turn_.warn(fmt::format("job {} is held after too many failed launches; the last at {}",
                         toString(job.key().ref()), last),
             subjectOf(job));
  addEvent(job.events.edit(), {context_.now().wall, EventKind::HeldAfterFailures, last});
}

void ReportHandler::learnFromProgress(const Job& job, const Execution& execution) {
  const Phase before = phaseOf(job);
  const RefusalKey refusalKey{job.placement->cluster, job.placement->queue, *job.spec.jobClass};
  if (before == Phase::Unset || (!hasStarted(before) && hasStarted(execution.phase)))
    tables_.refusals.noteAccepted(refusalKey, !hasStarted(execution.phase));
  if (!hasStarted(before) && execution.start && isForwarded(job))
    noteSight(job, execution.start->sight);
  if (execution.result && execution.result->reason == EndReason::Lost) {
    backOff(job, because(Cause::LostSimilarJob, execution.result->message), 0);
    tables_.refusals.noteLost(refusalKey);
  } else if (hasStarted(execution.phase)) {
    tables_.refusals.noteRan(refusalKey, execution.phase == Phase::Ended);
  }
}

void ReportHandler::noteSight(const Job& job, FolderVisibility sight) {
  tables_.capacity.sight.note({job.placement->cluster, job.placement->queue}, *job.spec.jobClass,
                              sight, context_.now().steady);
}

void ReportHandler::backOff(const Job& job, Verdict verdict, std::uint64_t capacityGeneration) {
  const Placement& placement = *job.placement;
  // A peer's verdict may name no obstacle, and the route would then count as open.
  if (verdict.obstacle == Obstacle::None) verdict.obstacle = Obstacle::LaunchFailed;
  if (!passesWithTime(verdict.obstacle)) {
    const VerdictWords words = wordsOf(verdict);
    turn_.inform(fmt::format("job {} came back from {}: {}{}{}", toString(job.key().ref()),
                             placement.cluster, words.reason, words.detail.empty() ? "" : ": ",
                             words.detail),
                 subjectOf(job));
  }
  SummaryCounters counters;
  if (const PeerCapacity* peer = tables_.capacity.findPeer(placement.cluster);
      peer != nullptr && peer->summary())
    counters = {capacityGeneration, peer->summary()->rulesVersion};
  tables_.refusals.noteRefused({placement.cluster, placement.queue, *job.spec.jobClass},
                               std::move(verdict), counters, context_.now().steady);
}

// A recalled job must not go straight back to where it waited.
std::optional<Verdict> ReportHandler::whyNotSendBack(const Job& job) const {
  if (!tables_.recalls.contains(job.key()) || job.placement->execution.slowInputs)
    return std::nullopt;
  const JobClass& jobClass = *job.spec.jobClass;
  const std::optional<Room> room =
      isForwarded(job)
          ? tables_.capacity.peers.at(job.placement->cluster).room(job.placement->queue)
          : routeHere(tables_.placementInputs(), jobClass, Backlogged::OwnJob).room;
  // If it waited there beside free slots, only a limit can have held it.
  if (room && fitsNow(*room, jobClass)) return because(Cause::SimilarJobLimited);
  if (tables_.recalls.isForWaitingTooLong(job.key()))
    return because(Cause::SimilarJobWaitedTooLong);
  return std::nullopt;
}

}  // namespace ferry
