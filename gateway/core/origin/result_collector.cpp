#include "gateway/core/origin/result_collector.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/origin/conclusions.h"
#include "gateway/core/origin/owed_results.h"
#include "gateway/core/origin/retries.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

// The origin's own record of the kill decides, and not the executor's result, since the job may
// have ended by itself before its executor heard of the requeue.
bool isBeingRequeued(const Job& job) { return !returnsFiles({.reason = job.killedBy}); }

}  // namespace

void ResultCollector::start() {
  for (const Job* job : jobs_.placedAt()) {
    if (phaseOf(*job) == Phase::Ended) collect(*job);
  }
}

bool ResultCollector::isCollecting(const AttemptKey& key) const {
  const Job* job = jobs_.findPlaced(key);
  return job != nullptr && phaseOf(*job) == Phase::Ended;
}

void ResultCollector::noteProgress(const AttemptKey& key, Copied copied) {
  // A job may also have been given up while its results came.
  std::erase_if(progress_, [this](const auto& one) { return !isCollecting(one.first); });
  if (isCollecting(key)) progress_[key] = copied;
}

Copied ResultCollector::progressOf(const Job& job) const {
  const auto found =
      phaseOf(job) == Phase::Ended ? progress_.find(job.placement->key) : progress_.end();
  return found == progress_.end() ? Copied() : found->second;
}

void ResultCollector::collect(const Job& job) {
  const Placement& placement = *job.placement;
  JobDetails details = ledger_.detailsOf(job.id);
  const bool skipsFiles = isBeingRequeued(job);
  // An adopted job's paths came from a peer, and a peer never chooses a path here.
  const bool withFiles = !skipsFiles && !job.adopted;
  const bool withLeftovers =
      withFiles && !awaitsRetry(job) && owesLeftovers(details, placement.execution);
  // At home, a run that is to be repeated would have left its changes too.
  const bool withChanges =
      !job.adopted && isForwarded(job) && owesChanges(details, placement.execution);
  if (!withFiles) details.copies.clear();
  if (!withLeftovers && !withChanges && !leavesAnything(details, placement.execution))
    return collected(placement.key, {});

  const std::string& user = job.spec.jobClass->user;
  const Account* owner = context_.rules().directory.findAccount(user);
  // The first time, the account is looked up. If accountLookedUp() leads here again, there is none.
  if (owner == nullptr && awaitingAccount_[user].insert(job.key()).second) {
    turn_.accountLookups.push_back(user);
  } else if (owner == nullptr || (job.adopted && context_.rules().whyNotServed(*owner))) {
    collected(
        placement.key,
        {.kept = {.problem = fmt::format("this gateway has no account <{}> to write as", user)},
         .leftAtExecutor = true});
  } else {
    turn_.collections.push_back({.source = {.peer = isForwarded(job) ? placement.cluster : "",
                                            .account = *owner,
                                            .key = placement.key,
                                            .originUser = user},
                                 .owner = *owner,
                                 .run = {job.spec, std::move(details), placement},
                                 .withLeftovers = withLeftovers,
                                 .withChanges = withChanges,
                                 .skipsFiles = skipsFiles});
  }
}

void ResultCollector::accountLookedUp(const std::string& user) {
  const auto waiting = awaitingAccount_.find(user);
  if (waiting == awaitingAccount_.end()) return;
  for (const JobKey key : waiting->second) {
    if (const Job* job = jobs_.find(key)) collect(*job);
  }
  awaitingAccount_.erase(waiting);
}

void ResultCollector::collected(const AttemptKey& key, const Collected& outcome) {
  if (!isCollecting(key)) return;
  const Job& job = *jobs_.findPlaced(key);
  // A kill has called the requeue off meanwhile, so this run's files are the job's results after
  // all.
  if (outcome.filesSkipped && !isBeingRequeued(job)) return collect(job);
  RunResult result = job.placement->execution.result.value_or(RunResult{});
  KeptOutput kept = outcome.kept;
  const Account* owner = context_.rules().directory.findAccount(job.spec.jobClass->user);
  const bool mayHaveCopy = !kept.folder.empty() || outcome.leftAtExecutor ||
                           !kept.leftoversFolder.empty() || !kept.leftoversProblem.empty();
  if (owner != nullptr && mayHaveCopy) scheduleRemoval(job, *owner, kept);
  const bool filesStayThere =
      job.adopted && (std::ranges::any_of(result.returned, awaitsFetching) ||
                      owesChanges(ledger_.detailsOf(job.id), job.placement->execution));
  if (filesStayThere) {
    kept.copyProblem = fmt::format(
        "this gateway's store lost the job, so its files stay in the spool of cluster <{}>, in {}",
        job.placement->cluster, attemptName(key));
  }
  if (job.adopted && result.scratchKept && result.returned.empty())
    kept.leftoversProblem = "this gateway's store lost the job";
  Release release{.key = key,
                  .keepOutput = outcome.leftAtExecutor || filesStayThere,
                  .tookLeftovers = !kept.leftoversFolder.empty()};
  const std::string executor = job.placement->cluster;
  const JobKey concluded = job.key();
  finisher_.conclude(job, std::move(result), std::move(kept));
  if (executor != context_.cluster())
    release.conclusion = conclusionOf(jobs_, concluded, release.key.epoch);
  router_.send(executor, std::move(release));
}

void ResultCollector::scheduleRemoval(const Job& job, const Account& owner, KeptOutput& kept) {
  const JobDetails details = ledger_.detailsOf(job.id);
  // The copy is kept for `bpeek` only if the user's own files do not have the output.
  const bool isOnlyCopy =
      details.output.path.empty() && leavesOutput(details, job.placement->execution);
  if (kept.problem.empty() && !isOnlyCopy) kept.folder.clear();
  Seconds period = kept.folder.empty() ? Seconds(0) : context_.config().cleanPeriod;
  if (!kept.problem.empty() || !kept.copyProblem.empty() || !kept.changesProblem.empty())
    period = context_.config().keepFilesPeriod;
  const WallTime due = context_.now().wall + period;
  if (!kept.folder.empty()) kept.until = due;
  ledger_.write(CleanupTask{due, CleanupKind::RemoveKeptOutput, job.placement->key, owner});
}

}  // namespace ferry
