// What becomes of a placed job: it starts, it is given back, or it ends and its output comes home.
#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/origin/job_mail.h"
#include "gateway/core/origin/origin.h"
#include "gateway/core/origin/owed_results.h"
#include "gateway/core/origin/retries.h"
#include "gateway/core/peers/peer_bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/retry_rules.h"
#include "schema/logic/run_bounds.h"

namespace ferry {
namespace {

void boundLists(Execution& execution) {
  if (execution.start) boundHosts(*execution.start);
  if (execution.result) boundReturnedFiles(*execution.result);
}

bool opensInTime(const Route& route) {
  return route.obstacle == Obstacle::None || passesWithTime(route.obstacle);
}

// Another cluster's REQUEUE alone never makes a job run twice.
bool requeuesAtLimit(const Config& config, const Job& job, const Execution& ended) {
  if (ended.result->reason != EndReason::RunLimit || !ended.extension ||
      !ended.extension->requeues || isInteractive(*job.spec.jobClass))
    return false;
  const QueueConfig* queue = config.findQueue(job.spec.jobClass->queue);
  return job.spec.rerunnable ||
         (queue != nullptr && queue->policy.extendable && queue->policy.extendable->requeues);
}

}  // namespace

void Origin::apply(const std::string& executor, Report report) {
  const Job* placed = findPlaced(executor, report.key);
  if (placed == nullptr) {
    dismiss(executor, report.key, report.execution.phase);
    return;
  }
  Job& job = jobs_.at(placed->key());
  if (phaseOf(job) == Phase::Ended) return;
  if (phaseOf(job) == Phase::Unset && executor != context_.cluster()) {
    context_.turn.times.push_back(
        {StepTime::Step::Forward, std::max(context_.now.wall - job.placement->time, Millis(0))});
  }
  context_.roomChanged = true;
  truncateToBounds(report.execution, context_.now.wall);
  boundLists(report.execution);
  if (report.execution.phase == Phase::Returned) {
    takeBack(job, report);
  } else if (hasStarted(report.execution.phase) || !hasStarted(phaseOf(job))) {
    advance(job, std::move(report.execution));
  }
}

// The attempt is no job's present one, so it must not run, and nobody waits for its result.
void Origin::dismiss(const std::string& executor, const AttemptKey& key, Phase phase) {
  if (key.origin != context_.cluster()) {
    context_.warn(fmt::format("{} spoke of a job that this cluster did not send it", executor),
                  {.peer = executor});
  } else if (isOver(phase)) {
    // Its output may be all that there is of a job that was given up.
    router_.send(executor, Release{key, phase == Phase::Ended});
  } else {
    context_.warn(fmt::format("{} has an attempt of job {} that is not its present one; ending it",
                              executor, key.id.value),
                  {.job = toString(JobRef{"", key.id, key.index}), .peer = executor});
    router_.send(executor, Control{key, Intent::Kill, EndReason::Admin});
  }
}

void Origin::advance(Job& job, Execution execution) {
  const Phase before = phaseOf(job);
  Placement placement = *job.placement;
  const Lane lane{placement.cluster, placement.queue, *job.spec.jobClass};
  if (before == Phase::Unset || (!hasStarted(before) && hasStarted(execution.phase)))
    context_.refusals.noteAccepted(lane, !hasStarted(execution.phase));
  if (!hasStarted(before) && execution.start && isForwarded(job))
    noteSight(job, execution.start->sight);
  if (execution.result && execution.result->reason == EndReason::Lost) {
    backOff(job,
            {.obstacle = Obstacle::LaunchFailed,
             .reason = "The cluster has just lost a job like this one",
             .detail = execution.result->message,
             .remedy = "wait; it is tried again"},
            0);
    context_.refusals.noteLost(lane);
  } else if (hasStarted(execution.phase)) {
    context_.refusals.noteRan(lane, execution.phase == Phase::Ended);
  }
  // Known from now on, so that a `bkill` while the output comes home still ends the job.
  const bool retried = execution.result && !job.adopted && job.intent != Intent::Kill &&
                       (callsForRetry(context_.ledger.findDetails(job.id).value_or(JobDetails{}),
                                      *execution.result) ||
                        requeuesAtLimit(context_.config(), job, execution));
  placement.execution = std::move(execution);
  update(job, [&] {
    if (retried)
      job.afterwards = job.intent == Intent::Stop ? Afterwards::Hold : Afterwards::Requeue;
    addPhaseEvent(job.events, before, placement.execution, context_.now.wall);
    job.placement = std::make_shared<const Placement>(std::move(placement));
  });
  if (!hasStarted(before) && job.placement->execution.start) mailStart(context_, job);
  if (phaseOf(job) != Phase::Ended) return;
  charge(job, *job.placement->execution.result);
  collect(job);
}

void Origin::takeBack(Job& job, const Report& report) {
  const std::string executor = job.placement->cluster;
  const std::optional<Verdict>& refusal = report.execution.refusal;
  router_.send(executor, Release{report.key});
  if (const std::optional<RunResult> known = job.placement->execution.result) {
    return conclude(job, *known, {.problem = fmt::format("cluster {} lost the output", executor)});
  }
  if (hasStarted(phaseOf(job)) || job.adopted) {
    conclude(job,
             {.time = context_.now.wall,
              .reason = EndReason::Lost,
              .message = job.adopted ? "this gateway's store lost it before it started"
                                     : fmt::format("cluster {} lost its record of it", executor)});
    return;
  }
  if (job.afterwards != Afterwards::End) return backToWaiting(job, "");
  if (const Sight sight = report.execution.declined; sight > Sight::Same) {
    noteSight(job, sight);
  } else if (std::optional<Verdict> cause = refusal ? refusal : whyNotSendBack(job)) {
    backOff(job, std::move(*cause), report.capacityGeneration);
  }
  const bool failed = refusal && refusal->obstacle == Obstacle::LaunchFailed && isForwarded(job);
  const bool stranded = failed && std::ranges::none_of(otherRoutes(job), opensInTime);
  update(job, [&] {
    // A refused job never left, as far as its history goes, however often it was offered.
    const bool lastForwarded =
        !job.events.empty() && job.events.back().kind == EventKind::Forwarded;
    if (refusal && phaseOf(job) == Phase::Unset && lastForwarded) {
      job.events.pop_back();
    } else if (isForwarded(job)) {
      addEvent(job.events, {context_.now.wall, EventKind::Returned, executor});
    }
    if (failed) ++job.failedLaunches;
    if (stranded) holdIfOutOfRetries(job, *refusal);
    job.placement = nullptr;
    if (job.intent == Intent::Kill) return;
    const std::string asker = "at cluster " + executor;
    if (report.askedThere == Intent::Stop) {
      addEvent(job.events, {context_.now.wall, EventKind::StopRequested, asker});
      job.intent = Intent::Stop;
    } else if (report.askedThere == Intent::Kill) {
      addEvent(job.events, {context_.now.wall, EventKind::KillRequested, asker});
      job.intent = Intent::Kill;
      job.killedBy = asKillReason(report.killedBy);
    }
  });
  if (job.intent == Intent::Kill) finish(job, {.time = context_.now.wall, .reason = job.killedBy});
}

void Origin::noteSight(const Job& job, Sight sight) {
  context_.capacity.sight.note({job.placement->cluster, job.placement->queue}, *job.spec.jobClass,
                               sight, context_.now.steady);
}

void Origin::holdIfOutOfRetries(Job& job, const Verdict& refusal) {
  if (job.failedLaunches <= context_.config().launchRetries || job.intent != Intent::Run) return;
  job.failedLaunches = 0;
  job.intent = Intent::Stop;
  const std::string cause = fmt::format("{}: {}", job.placement->cluster,
                                        refusal.detail.empty() ? refusal.reason : refusal.detail);
  context_.warn(fmt::format("job {} is held after too many failed launches; the last at {}",
                            toString(job.key().ref()), cause),
                subjectOf(job));
  addEvent(job.events, {context_.now.wall, EventKind::HeldAfterFailures, cause});
}

void Origin::backOff(const Job& job, Verdict verdict, std::uint64_t capacityGeneration) {
  const Placement& placement = *job.placement;
  // Without an obstacle, the route would count as open.
  if (verdict.obstacle == Obstacle::None) verdict.obstacle = Obstacle::LaunchFailed;
  if (verdict.obstacle != Obstacle::NoSlots && verdict.obstacle != Obstacle::Limit) {
    context_.inform(fmt::format("job {} came back from {}: {}{}{}", toString(job.key().ref()),
                                placement.cluster, verdict.reason,
                                verdict.detail.empty() ? "" : ": ", verdict.detail),
                    subjectOf(job));
  }
  SummaryCounters changes;
  if (const PeerCapacity* peer = context_.capacity.findPeer(placement.cluster);
      peer != nullptr && peer->summary()) {
    changes = {capacityGeneration, peer->summary()->rulesVersion};
  }
  context_.refusals.noteRefused({placement.cluster, placement.queue, *job.spec.jobClass},
                                std::move(verdict), changes, context_.now.steady);
}

void Origin::collect(Job& job) {
  const Placement& placement = *job.placement;
  JobDetails details = context_.ledger.findDetails(job.id).value_or(JobDetails{});
  // The job may have ended by itself before the executor heard of a requeue.
  const bool skipsFiles = !returnsFiles({.reason = job.killedBy});
  // A peer never chooses a path here, and an adopted job's paths are a peer's word.
  const bool withFiles = !skipsFiles && !job.adopted;
  const bool withLeftovers =
      withFiles && !awaitsRetry(job) &&
      owesLeftovers(details, placement.execution.result.value_or(RunResult{}));
  if (!withFiles) details.copies.clear();
  if (!withLeftovers && !leavesAnything(details, placement.execution)) {
    collected(placement.key, {});
    return;
  }
  const std::string& user = job.spec.jobClass->user;
  const Account* owner = context_.rules.directory.findAccount(user);
  if (owner == nullptr && awaitingAccount_[user].insert(job.key()).second) {
    context_.turn.accountLookups.push_back(user);
  } else if (owner == nullptr || (job.adopted && !context_.rules.whyNotServed(*owner).empty())) {
    collected(
        placement.key,
        {.kept = {.problem = fmt::format("this gateway has no account <{}> to write as", user)},
         .leftAtExecutor = true});
  } else {
    context_.turn.collections.push_back(
        {.source = {.peer = isForwarded(job) ? placement.cluster : "",
                    .account = *owner,
                    .key = placement.key},
         .owner = *owner,
         .run = {job.spec, std::move(details), placement},
         .withLeftovers = withLeftovers,
         .skipsFiles = skipsFiles});
  }
}

void Origin::accountLookedUp(const std::string& user) {
  const auto waiting = awaitingAccount_.find(user);
  if (waiting == awaitingAccount_.end()) return;
  for (const JobKey key : waiting->second) {
    if (const auto job = jobs_.find(key); job != jobs_.end()) collect(job->second);
  }
  awaitingAccount_.erase(waiting);
}

void Origin::collected(const AttemptKey& key, const Collected& outcome) {
  if (!isCollecting(key)) return;
  Job& job = jobs_.at(placed_.at(key));
  // A kill has called the requeue off, so this run's files are the job's after all.
  if (outcome.filesSkipped && returnsFiles({.reason = job.killedBy})) return collect(job);
  const Execution& execution = job.placement->execution;
  RunResult result = execution.result.value_or(RunResult{});
  KeptOutput kept = outcome.kept;
  const Account* owner = context_.rules.directory.findAccount(job.spec.jobClass->user);
  if (owner != nullptr && (!kept.folder.empty() || outcome.leftAtExecutor ||
                           !kept.leftoversFolder.empty() || !kept.leftoversProblem.empty())) {
    const JobDetails details = context_.ledger.findDetails(job.id).value_or(JobDetails{});
    // If the files have it all, the copy was only a step on the way.
    if (kept.problem.empty() && !(details.output.path.empty() && leavesOutput(details, execution)))
      kept.folder.clear();
    Seconds period = kept.folder.empty() ? Seconds(0) : context_.config().cleanPeriod;
    if (!kept.problem.empty() || !kept.copyProblem.empty())
      period = context_.config().keepFilesPeriod;
    context_.ledger.write(
        CleanupTask{context_.now.wall + period, CleanupKind::RemoveKeptOutput, key, *owner});
  }
  const bool unclaimed = job.adopted && std::ranges::any_of(result.returned, awaitsFetching);
  if (unclaimed) {
    kept.copyProblem = fmt::format(
        "this gateway's store lost the job, so its files stay in the spool of cluster <{}>, in {}",
        job.placement->cluster, attemptName(key));
  }
  if (job.adopted && result.scratchKept && result.returned.empty())
    kept.leftoversProblem = "this gateway's store lost the job";
  router_.send(job.placement->cluster,
               Release{key, outcome.leftAtExecutor || unclaimed, !kept.leftoversFolder.empty()});
  conclude(job, std::move(result), std::move(kept));
}

// The attempt is over and released.
void Origin::conclude(Job& job, RunResult result, KeptOutput kept) {
  if (awaitsRetry(job)) {
    std::string cause;
    update(job, [&] { cause = prepareRetry(context_, job, result); });
    backToWaiting(job, std::move(cause));
  } else if (runsAgain(job, result)) {
    backToWaiting(job, "it was lost: " + result.message);
  } else {
    finish(job, std::move(result), std::move(kept));
  }
}

void Origin::finish(Job& job, RunResult result, KeptOutput kept) {
  const JobKey key = job.key();
  JobView ended = view(job);
  // The job was to run again, and a kill then called that off.
  const bool requeued = result.reason == EndReason::RequeueOwner ||
                        result.reason == EndReason::RequeueAdmin ||
                        result.reason == EndReason::PreExecFailed;
  if (requeued && job.killedBy != EndReason::None) result.reason = job.killedBy;
  if (job.placement) result = afterDelivery(std::move(result), kept, *job.placement);
  ended.state = finalState(result);
  if (key.index != 0) noteEnded(key.id, result, Sign::Add);
  mailEnd(context_, job, result, kept);
  ended.result = std::move(result);
  ended.kept = std::move(kept);
  // A killed array would fill the log with elements that never left it.
  if (key.index == 0 || job.lastAttempt) {
    context_.inform(
        fmt::format("job {} of {} ended as {}{}{}", toString(key.ref()), job.spec.jobClass->user,
                    stateName(ended.state), job.placement ? " at " : "",
                    job.placement ? job.placement->cluster : ""),
        subjectOf(job));
  }
  context_.addHistory(std::move(ended));
  context_.roomChanged |= job.placement != nullptr;
  count(job, Sign::Remove);
  settleRecall(job, nullptr);
  context_.ledger.retainContents(job.spec, context_.config().cleanPeriod);
  context_.ledger.releaseContents(job.spec);
  jobs_.erase(key);
  changed_.insert(key);
}

}  // namespace ferry
