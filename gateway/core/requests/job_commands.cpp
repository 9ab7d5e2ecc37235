#include "gateway/core/requests/job_commands.h"

#include <fmt/core.h>

#include "gateway/core/requests/job_lister.h"
#include "schema/bounds.h"
#include "schema/logic/signal_reach.h"

namespace ferry {
namespace {

constexpr std::int32_t kHighestSignal = 64;

}  // namespace

ReplyBody JobCommands::control(const std::string& caller, const ControlJobs& request) {
  if (request.jobs.size() > bounds::kJobsPerRequest) {
    return Failure{FailureKind::Refused,
                   fmt::format("A request names more than {} jobs", bounds::kJobsPerRequest)};
  }
  const std::int32_t lowest = request.action == Action::Signal ? 1 : 0;
  if (request.action == Action::Unset || withoutReach(request.signal) < lowest ||
      withoutReach(request.signal) > kHighestSignal || request.signal < 0 ||
      request.signal > withReach(kHighestSignal, request.action == Action::Signal
                                                     ? SignalReach::Steps
                                                     : SignalReach::AllProcesses)) {
    return Failure{FailureKind::Refused, "Illegal signal value"};
  }
  const Command command{request, caller, context_.rules().isAdmin(caller)};
  Controlled reply;
  for (const JobRef& job : request.jobs)
    reply.outcomes.push_back(control(normalised(context_, job), command));
  return reply;
}

ControlOutcome JobCommands::control(const JobRef& job, const Command& command) {
  if (job.origin.empty()) {
    if (const JobKey key{job.id, job.index}; jobs_.has(key))
      return jobController_.control(key, command);
  } else if (const AttemptEntry* entry = attempts_.findJob(job)) {
    return attemptController_.control(entry->attempt.key, command);
  } else if (const auto elements = attempts_.elementsOf(job); !elements.empty()) {
    // The request counts as accepted if any element accepts it. Otherwise the last refusal stands.
    ControlOutcome outcome = ControlOutcome::Unset;
    for (const AttemptEntry* element : elements) {
      const ControlOutcome one = attemptController_.control(element->attempt.key, command);
      if (outcome != ControlOutcome::Accepted) outcome = one;
    }
    return outcome;
  }
  std::optional<JobView> ended = ledger_.findEnded(job);
  if (!ended) return ControlOutcome::NotFound;
  if (command.requeues() && job.origin.empty())
    return jobController_.requeueEnded(std::move(*ended), command);
  return decideControl(command, *ended->spec.jobClass, Phase::Ended, Intent::Run, ended->events,
                       context_.now().wall)
      .outcome;
}

ReplyBody JobCommands::abandon(const std::string& admin, const std::string& peer) {
  const Channel* channel = router_.find(peer);
  if (channel == nullptr)
    return Failure{FailureKind::NotFound, fmt::format("{:.100}: No such peer", peer)};
  if (channel->settled()) {
    return Failure{
        FailureKind::Refused,
        fmt::format("The link to <{}> is up, so its jobs are not in doubt; use bkill", peer)};
  }
  turn_.warn(fmt::format("{} gives up on {}", admin, peer), {.peer = peer, .user = admin});
  quarantine_.stopAwaiting(peer);
  Abandoned outcome = jobController_.abandon(peer, admin);
  outcome.givenBack = attemptController_.abandon(peer);
  return outcome;
}

}  // namespace ferry
