#include "gateway/core/requests/job_streams.h"

#include <fmt/core.h>

#include <utility>

#include "schema/bounds.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

std::optional<Failure> whyNothingToFetch(const JobView& job) {
  const auto refused = [](std::string message) {
    return Failure{FailureKind::Refused, std::move(message)};
  };
  if (job.array) return refused("The job is an array; name one of its elements");
  if (!job.result) return refused("The job has not ended yet");
  if (!job.kept.leftoversFolder.empty())
    return refused("The job's files have come home to " + job.kept.leftoversFolder);
  if (job.placement && job.result->keptUntil != WallTime()) return std::nullopt;
  if (!job.placement || !job.result->scratchKept)
    return refused("The job left no files in a private folder");
  return refused(
      fmt::format("The release that ran the job at cluster <{}> cannot send its files; `bjobs -l` "
                  "says where they are",
                  job.placement->cluster));
}

}  // namespace

void JobStreams::peek(RequestId request, const std::string& caller, const Peek& wanted) {
  const auto refuse = [&](Failure failure) { turn_.answer(request, std::move(failure)); };
  const JobRef ref = normalised(context_, wanted.job);
  std::optional<JobView> job = lister_.findLive(ref);
  if (!job) job = ledger_.findEnded(ref);
  if (!job ||
      (wanted.part != Part::Output && wanted.part != Part::Error && wanted.part != Part::Leftovers))
    return refuse({FailureKind::NotFound, "No matching job found"});
  if (job->spec.jobClass->user != caller && !context_.rules().isAdmin(caller)) {
    return refuse({FailureKind::PermissionDenied, "User permission denied"});
  }
  if (wanted.part == Part::Leftovers) {
    if (std::optional<Failure> failure = whyNothingToFetch(*job))
      return refuse(std::move(*failure));
    return planPeek({.request = request,
                     .source = {.key = job->placement->key},
                     .part = wanted.part,
                     .offset = wanted.offset},
                    *job);
  }
  const Failure finished{FailureKind::Refused, "Job has already finished"};
  if (!job->placement || !hasStarted(job->placement->execution.phase)) {
    return refuse(job->result ? finished
                              : Failure{FailureKind::NotStarted, "Job has not started yet"});
  }
  const Placement& placement = *job->placement;
  const std::optional<RunResult>& result = placement.execution.result;
  PeekTask plan{.request = request,
                .source = {.key = placement.key, .keptCopy = !job->kept.folder.empty()},
                .part = wanted.part,
                .offset = wanted.offset,
                .jobEnded = result || job->result};
  if (result &&
      wanted.offset < (wanted.part == Part::Output ? result->outputBytes : result->errorBytes)) {
    plan.ifGone = finished;
  } else if (result && result->hasExitCode) {
    return turn_.answer(request, Peeked{.jobEnded = true, .attempt = placement.key.attempt});
  }
  planPeek(std::move(plan), *job);
}

void JobStreams::planPeek(PeekTask plan, const JobView& job) {
  const std::string& cluster = job.placement->cluster;
  const Channel* channel = plan.source.keptCopy ? nullptr : router_.find(cluster);
  const Account* account = context_.rules().directory.findAccount(job.spec.jobClass->user);
  if (channel != nullptr && !channel->up()) {
    return turn_.answer(
        plan.request,
        Failure{FailureKind::Unreachable,
                fmt::format("Cluster <{}>, which has the {}, is disconnected", cluster,
                            plan.part == Part::Leftovers ? "files" : "output")});
  }
  if (account == nullptr)
    return turn_.answer(plan.request, Failure{FailureKind::Refused, "Job has already finished"});
  if (channel != nullptr) plan.source.peer = cluster;
  plan.source.account = *account;
  turn_.peeks.push_back(std::move(plan));
}

void JobStreams::feed(RequestId request, const std::string& caller, const SendInput& wanted) {
  const auto refuse = [&](Failure failure) { turn_.answer(request, std::move(failure)); };
  const Job* job = jobs_.find({wanted.job});
  if (job == nullptr) return turn_.answer(request, InputSent{});
  // Whoever types acts as the job's user, which not even an administrator may.
  if (job->spec.jobClass->user != caller)
    return refuse({FailureKind::PermissionDenied, "User permission denied"});
  if (!isInteractive(*job->spec.jobClass))
    return refuse({FailureKind::Refused, "Job is not interactive"});
  if (wanted.inputEvent.typed.size() > bounds::kInputEventBytes) {
    return refuse({FailureKind::Refused, fmt::format("The input is past the bound of {} bytes",
                                                     bounds::kInputEventBytes)});
  }
  const Account* account = context_.rules().directory.findAccount(caller);
  if (account == nullptr || !job->placement || !hasStarted(job->placement->execution.phase))
    return turn_.answer(request, InputSent{});
  const Placement& placement = *job->placement;
  const std::string peer = router_.find(placement.cluster) == nullptr ? "" : placement.cluster;
  turn_.feeds.push_back({request, {peer, *account, placement.key}, wanted.inputEvent});
}

}  // namespace ferry
