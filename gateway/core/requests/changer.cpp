#include "gateway/core/requests/changer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/core/requests/job_modification.h"
#include "gateway/core/requests/move.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// Long enough for a link to come up after a restart.
constexpr Seconds kWaitForLink{3};
// A client with LSB_NTRIES gives up on a reply after 30 seconds.
constexpr Seconds kWaitForReturn{25};

Failure refused(std::string message) { return {FailureKind::Refused, std::move(message)}; }

ReplyBody answerToRepeat(const Changer::Wish& wish, const JobView& job) {
  if (const auto* move = std::get_if<MoveJob>(&wish)) return Moved{move->position};
  return Modified{job.spec.jobClass->queue};
}

}  // namespace

void Changer::take(RequestId request, std::string caller, Wish wish) {
  JobRef job = std::visit([](const auto& asked) { return asked.job; }, wish);
  if (job.origin == context_.cluster()) job.origin.clear();
  pending_.push_back(
      {request, std::move(caller), std::move(wish), std::move(job), context_.now.steady});
}

void Changer::forget(RequestId request) {
  const auto pending = std::ranges::find(pending_, request, &Pending::request);
  if (pending != pending_.end()) drop(pending);
}

std::list<Changer::Pending>::iterator Changer::drop(std::list<Pending>::iterator pending) {
  if (pending->withholds) origin_.withhold(pending->key(), Sign::Remove);
  return pending_.erase(pending);
}

void Changer::settle() {
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    if (std::optional<ReplyBody> reply = pursue(*pending)) {
      context_.turn.answers.push_back({pending->request, std::move(*reply)});
      pending = drop(pending);
    } else {
      ++pending;
    }
  }
}

std::optional<SteadyTime> Changer::deadline() const {
  std::optional<SteadyTime> first;
  for (const Pending& pending : pending_) {
    const bool early = context_.now.steady < pending.asked + kWaitForLink;
    first = earlier(first, pending.asked + (early ? kWaitForLink : kWaitForReturn));
  }
  return first;
}

std::optional<ReplyBody> Changer::pursue(Pending& pending) try {
  if (std::optional<ReplyBody> reply = screen(pending)) return reply;
  if (const auto* move = std::get_if<MoveJob>(&pending.wish)) return carryOut<Move>(pending, *move);
  return carryOut<JobModification>(pending, std::get<ModifyJob>(pending.wish));
} catch (const syntax::Error& error) {
  return refused(error.what());
}

std::optional<ReplyBody> Changer::screen(const Pending& pending) const {
  const Token token = std::visit([](const auto& asked) { return asked.token; }, pending.wish);
  if (token == Token{}) return refused("The request has no token");
  if (!pending.job.origin.empty())
    return refused("Job can be changed only at the cluster that it was submitted to");
  const std::optional<JobView> job = origin_.lookUp(pending.key());
  if (!job) return Failure{FailureKind::NotFound, "No matching job found"};
  if (job->spec.jobClass->user != pending.caller && !context_.rules.isAdmin(pending.caller))
    return Failure{FailureKind::PermissionDenied, "User permission denied"};
  if (std::ranges::find(job->events, token, &JobEvent::request) != job->events.end())
    return answerToRepeat(pending.wish, *job);
  if (job->result) return refused("Job has already finished");
  if (job->adopted) return refused("Job's submission is no longer kept");
  const Job* live = origin_.find(pending.key());
  if (live == nullptr) live = origin_.findHolder(pending.key());
  if (live->intent == Intent::Kill && !isWaiting(*live)) return refused("Job is being terminated");
  return std::nullopt;
}

// A plan is made before the job is called back, so that a refused change disturbs nothing, and
// again when it is home.
template <class Plan, class Request>
std::optional<ReplyBody> Changer::carryOut(Pending& pending, const Request& request) {
  const std::vector<WaitingPart> parts = waitingParts(origin_, pending.key());
  // After a rewind, a job that seems to be here may have run at a peer.
  const bool home = std::ranges::none_of(parts, [&](const WaitingPart& part) {
    return part.job->placement || part.key.id <= context_.quarantinedUpTo;
  });
  if (home || !pending.withholds) {
    Plan plan(context_, origin_, pending.caller, pending.key(), request);
    if (home || !plan.needsJobHome()) return plan.apply();
    origin_.withhold(pending.key(), Sign::Add);
    pending.withholds = true;
  }
  return fetch(pending, parts);
}

std::optional<ReplyBody> Changer::fetch(Pending& pending, const std::vector<WaitingPart>& parts) {
  const Millis waited = context_.now.steady - pending.asked;
  std::string holder;
  for (const WaitingPart& part : parts) {
    if (!part.job->placement) continue;
    holder = part.job->placement->cluster;
    const Channel* channel = router_.find(holder);
    if (channel == nullptr || channel->settled()) continue;
    if (waited < kWaitForLink) return std::nullopt;
    return Failure{FailureKind::Unreachable,
                   fmt::format("Cluster <{}>, which has the job, is disconnected", holder)};
  }
  if (waited >= kWaitForReturn) {
    return Failure{FailureKind::Unreachable,
                   holder.empty()
                       ? "The job may have run at a peer since this gateway's store was rewound"
                       : fmt::format("Cluster <{}> has not given the job back yet", holder)};
  }
  for (const WaitingPart& part : parts) {
    const Job& job = *part.job;
    if (job.placement && !pending.calledBack.contains(job.placement->key) && origin_.callBack(job))
      pending.calledBack.insert(job.placement->key);
  }
  return std::nullopt;
}

}  // namespace ferry
