#include "gateway/core/changes/job_changer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/core/changes/job_modification.h"
#include "gateway/core/changes/move.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// Long enough for a link to come up after a restart.
constexpr Seconds kWaitForLink{3};
// A client with LSB_NTRIES gives up on a reply after 30 seconds.
constexpr Seconds kWaitForReturn{25};

Failure refused(std::string message) { return {FailureKind::Refused, std::move(message)}; }

ReplyBody answerToRepeat(const JobChanger::Asked& change, const JobView& job) {
  if (const auto* move = std::get_if<MoveJob>(&change)) return Moved{move->position};
  return Modified{job.spec.jobClass->queue};
}

}  // namespace

void JobChanger::take(RequestId request, std::string caller, Asked change) {
  JobRef job = std::visit([](const auto& asked) { return asked.job; }, change);
  if (job.origin == context_.cluster()) job.origin.clear();
  pending_.push_back(
      {request, std::move(caller), std::move(change), std::move(job), context_.now().steady});
}

void JobChanger::forget(RequestId request) {
  const auto pending = std::ranges::find(pending_, request, &Pending::request);
  if (pending != pending_.end()) drop(pending);
}

std::list<JobChanger::Pending>::iterator JobChanger::drop(std::list<Pending>::iterator pending) {
  if (pending->withholds) jobs_.withhold(pending->key(), Sign::Remove);
  return pending_.erase(pending);
}

void JobChanger::settle() {
  for (auto pending = pending_.begin(); pending != pending_.end();) {
    if (std::optional<ReplyBody> reply = advance(*pending)) {
      turn_.answer(pending->request, std::move(*reply));
      pending = drop(pending);
    } else {
      ++pending;
    }
  }
}

std::optional<SteadyTime> JobChanger::deadline() const {
  std::optional<SteadyTime> first;
  for (const Pending& pending : pending_) {
    const bool early = context_.now().steady < pending.askedAt + kWaitForLink;
    first = earlier(first, pending.askedAt + (early ? kWaitForLink : kWaitForReturn));
  }
  return first;
}

std::optional<ReplyBody> JobChanger::advance(Pending& pending) try {
  if (std::optional<ReplyBody> reply = check(pending)) return reply;
  if (const auto* move = std::get_if<MoveJob>(&pending.change))
    return carryOut<Move>(pending, *move);
  return carryOut<JobModification>(pending, std::get<ModifyJob>(pending.change));
} catch (const ChangeRefused& refusal) {
  return Failure{.kind = FailureKind::Refused,
                 .message = refusal.what(),
                 .cause = refusal.cause,
                 .subject = refusal.subject};
} catch (const syntax::Error& error) {
  return refused(error.what());
}

std::optional<ReplyBody> JobChanger::check(const Pending& pending) const {
  const Token token = std::visit([](const auto& asked) { return asked.token; }, pending.change);
  if (token == Token{}) return refused("The request has no token");
  if (!pending.job.origin.empty())
    return refused("Job can be changed only at the cluster that it was submitted to");
  const std::optional<JobView> job = jobs_.lookUp(pending.key());
  if (!job) return Failure{FailureKind::NotFound, "No matching job found"};
  if (job->spec.jobClass->user != pending.caller && !context_.rules().isAdmin(pending.caller))
    return Failure{FailureKind::PermissionDenied, "User permission denied"};
  if (std::ranges::find(job->events, token, &JobEvent::request) != job->events.end())
    return answerToRepeat(pending.change, *job);
  if (job->state == JobState::Exited && !job->array) {
    return refused(
        fmt::format("Job has already finished. To change it and run it again, first give `brequeue "
                    "-e -H \"{}\"`, and afterwards bresume",
                    toString(job->ref)));
  }
  if (job->result) return refused("Job has already finished");
  if (job->adopted) return refused("Job's submission is no longer kept");
  const Job* live = jobs_.find(pending.key());
  if (live == nullptr) live = jobs_.findHolder(pending.key());
  if (live->intent == Intent::Kill && !isWaiting(*live)) return refused("Job is being terminated");
  return std::nullopt;
}

// The change is checked before the job is recalled, so that a refused change disturbs nothing. It
// is checked again, and applied, once the job is back.
template <class Plan, class Request>
std::optional<ReplyBody> JobChanger::carryOut(Pending& pending, const Request& request) {
  const std::vector<WaitingPart> parts = waitingParts(jobs_, pending.key());
  // After a rewind, a job that seems to be here may have run at a peer.
  const bool home = std::ranges::none_of(parts, [&](const WaitingPart& part) {
    return part.job->placement || quarantine_.holds(part.key.id);
  });
  if (home || !pending.withholds) {
    Plan plan({context_, ledger_, tables_, jobs_, gates_, dispatcher_}, pending.caller,
              pending.key(), request);
    if (home || !plan.needsJobHome()) return plan.apply();
    jobs_.withhold(pending.key(), Sign::Add);
    pending.withholds = true;
  }
  return bringHome(pending, parts);
}

std::optional<ReplyBody> JobChanger::bringHome(Pending& pending,
                                               const std::vector<WaitingPart>& parts) {
  const Millis waited = context_.now().steady - pending.askedAt;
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
    if (job.placement && !pending.calledBack.contains(job.placement->key) &&
        dispatcher_.callBack(job))
      pending.calledBack.insert(job.placement->key);
  }
  return std::nullopt;
}

}  // namespace ferry
