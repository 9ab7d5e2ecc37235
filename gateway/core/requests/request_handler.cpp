#include "gateway/core/requests/request_handler.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/requests/descriptions.h"
#include "gateway/core/requests/overview.h"
#include "gateway/core/state/queue_control.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

constexpr std::int32_t kHighestSignal = 64;
constexpr Millis kLongestWaitForStart{250};

Failure notFound() { return {FailureKind::NotFound, "No matching job found"}; }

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

void RequestHandler::take(RequestId request, const Account& caller, RequestBody body) {
  const Rules& rules = context_.rules;
  if (rules.gatewayUser.uid && caller.uid != rules.gatewayUser.uid && !rules.isAdmin(caller.name)) {
    answer(request, Failure{FailureKind::PermissionDenied,
                            "User permission denied. " + rules.whyNotServed(caller)});
  } else if (auto* submit = std::get_if<Submit>(&body)) {
    answer(request, origin_.submit(caller, std::move(*submit)));
  } else if (auto* batch = std::get_if<SubmitMany>(&body)) {
    answer(request, origin_.submit(caller, std::move(*batch)));
  } else if (const auto* controls = std::get_if<ControlJobs>(&body)) {
    answer(request, control(caller.name, *controls));
  } else if (const auto* abandoned = std::get_if<Abandon>(&body)) {
    answer(request, abandon(caller.name, abandoned->peer));
  } else if (const auto* queues = std::get_if<ControlQueues>(&body)) {
    answer(request, controlQueues(context_, origin_, executor_, caller.name, *queues));
  } else if (const auto* order = std::get_if<Drain>(&body)) {
    if (auto refusal = drain(context_, origin_, executor_, caller.name, *order))
      return answer(request, std::move(*refusal));
    questions_.push_back({request, caller.name, Describe{Topic::Overview}, context_.now.steady});
  } else if (auto* modify = std::get_if<ModifyJob>(&body)) {
    changer_.take(request, caller.name, std::move(*modify));
  } else if (auto* move = std::get_if<MoveJob>(&body)) {
    changer_.take(request, caller.name, std::move(*move));
  } else if (const auto* reserve = std::get_if<Reserve>(&body)) {
    reservations_.take(request, caller.name, *reserve);
  } else if (const auto* wanted = std::get_if<AwaitCondition>(&body)) {
    dependencies_.await(request, caller.name, wanted->condition);
  } else {
    questions_.push_back({request, caller.name, std::move(body), context_.now.steady});
  }
}

void RequestHandler::forget(RequestId request) {
  dependencies_.forget(request);
  changer_.forget(request);
  reservations_.forget(request);
  std::erase_if(questions_, [&](const Question& question) { return question.request == request; });
  const auto awaited = awaited_.extract(request);
  if (!awaited) return;
  const auto waiters = waiters_.find(awaited.mapped());
  waiters->second.erase(request);
  if (waiters->second.empty()) waiters_.erase(waiters);
}

void RequestHandler::noteWaitReasons(const std::string& executor, WaitReasons reasons) {
  waitReasons_[executor] = std::move(reasons.reasons);
}

void RequestHandler::answerQuestions() {
  for (const JobRef& job : std::exchange(context_.advanced, {})) {
    auto waiters = waiters_.extract(job);
    if (!waiters) continue;
    for (auto& [request, question] : waiters.mapped()) {
      awaited_.erase(request);
      questions_.push_back(std::move(question));
    }
  }
  for (const Question& question : std::exchange(questions_, {})) {
    if (isWorthWaitingFor(question)) {
      questions_.push_back(question);
      continue;
    }
    std::visit(Overloaded{[&](const ListJobs& query) { list(question, query); },
                          [&](const AwaitJob& wanted) { await(question, wanted); },
                          [&](const Peek& wanted) { peek(question, wanted); },
                          [&](const Feed& wanted) { feed(question, wanted); },
                          [&](const Describe& wanted) {
                            answer(question.request,
                                   wanted.topic == Topic::Overview
                                       ? overviewOf(context_, router_, origin_)
                                       : describe(context_, router_, question.caller, wanted));
                          },
                          [&](const auto&) {
                            answer(question.request,
                                   Failure{FailureKind::Refused, "Request is not understood"});
                          }},
               question.body);
  }
}

// A job's first command may be to ask about itself, and must not be told that it is pending.
bool RequestHandler::isWorthWaitingFor(const Question& question) const {
  const auto* query = std::get_if<ListJobs>(&question.body);
  if (query == nullptr || query->jobs.size() != 1 ||
      context_.now.steady >= question.asked + kLongestWaitForStart)
    return false;
  const JobRef job = plain(query->jobs.front());
  const Job* own = job.origin.empty() ? origin_.find({job.id, job.index}) : nullptr;
  const Executor::Entry* entry =
      own != nullptr && own->placement ? executor_.find(own->placement->key) : executor_.find(job);
  return entry != nullptr && entry->isAboutToRun();
}

std::optional<SteadyTime> RequestHandler::deadline() const {
  if (questions_.empty()) return changer_.deadline();
  return earlier(changer_.deadline(), questions_.front().asked + kLongestWaitForStart);
}

ReplyBody RequestHandler::abandon(const std::string& caller, const std::string& peer) {
  if (!context_.rules.isAdmin(caller))
    return Failure{FailureKind::PermissionDenied, "User permission denied"};
  const Channel* channel = router_.find(peer);
  if (channel == nullptr)
    return Failure{FailureKind::NotFound, fmt::format("{:.100}: No such peer", peer)};
  if (channel->settled()) {
    return Failure{
        FailureKind::Refused,
        fmt::format("The link to <{}> is up, so its jobs are not in doubt; use bkill", peer)};
  }
  context_.warn(fmt::format("{} gives up on {}", caller, peer), {.peer = peer, .user = caller});
  quarantine_.noteHeard(peer);
  Abandoned outcome = origin_.abandon(peer, caller);
  outcome.givenBack = executor_.abandon(peer);
  return outcome;
}

void RequestHandler::answer(RequestId request, ReplyBody body) {
  context_.turn.answers.push_back({request, std::move(body)});
}

JobRef RequestHandler::plain(JobRef job) const {
  if (job.origin == context_.cluster()) job.origin.clear();
  return job;
}

ReplyBody RequestHandler::control(const std::string& caller, const ControlJobs& request) {
  if (request.jobs.size() > bounds::kJobsPerRequest) {
    return Failure{FailureKind::Refused,
                   fmt::format("A request names more than {} jobs", bounds::kJobsPerRequest)};
  }
  const std::int32_t lowest = request.action == Action::Signal ? 1 : 0;
  if (request.action == Action::Unset || request.signal < lowest ||
      request.signal > kHighestSignal) {
    return Failure{FailureKind::Refused, "Illegal signal value"};
  }
  const Command command{request, caller, context_.rules.isAdmin(caller)};
  Controlled reply;
  for (const JobRef& job : request.jobs) reply.outcomes.push_back(control(plain(job), command));
  return reply;
}

ControlOutcome RequestHandler::control(const JobRef& job, const Command& command) {
  if (job.origin.empty()) {
    if (const JobKey key{job.id, job.index}; origin_.has(key)) return origin_.control(key, command);
  } else if (const Executor::Entry* entry = executor_.find(job)) {
    return executor_.control(entry->attempt.key, command);
  } else if (const auto elements = executor_.elementsOf(job); !elements.empty()) {
    ControlOutcome outcome = ControlOutcome::Unset;
    for (const Executor::Entry* element : elements) {
      const ControlOutcome one = executor_.control(element->attempt.key, command);
      if (outcome != ControlOutcome::Accepted) outcome = one;
    }
    return outcome;
  }
  std::optional<JobView> ended = context_.ledger.findEnded(job);
  if (!ended) return ControlOutcome::NotFound;
  if (command.requeues() && job.origin.empty()) return origin_.revive(std::move(*ended), command);
  return decideControl(command, *ended->spec.jobClass, Phase::Ended, Intent::Run, ended->events,
                       context_.now.wall)
      .outcome;
}

void RequestHandler::await(const Question& question, const AwaitJob& wanted) {
  const JobRef job = plain(wanted.job);
  const std::optional<JobView> live = findLive(job, nullptr);
  const auto isNews = [&](JobState state) {
    const bool started = state != JobState::Pending && state != JobState::Held;
    return (wanted.untilStarted && started) ||
           (wanted.whileIn != JobState::Unset && state != wanted.whileIn);
  };
  if (live && live->array && !job.origin.empty()) {
    answer(question.request,
           Failure{FailureKind::Refused, "An array can be waited for only at its own cluster"});
  } else if (live && !live->result && !isNews(live->state)) {
    waiters_[job].emplace(question.request, question);
    awaited_.emplace(question.request, job);
  } else if (live || context_.ledger.findEnded(job)) {
    list(question,
         {.jobs = {job}, .reach = Reach::History, .withDetails = true, .wholeArrays = true});
  } else {
    answer(question.request, notFound());
  }
}

void RequestHandler::peek(const Question& question, const Peek& wanted) {
  const auto refuse = [&](Failure failure) { answer(question.request, std::move(failure)); };
  const JobRef ref = plain(wanted.job);
  std::optional<JobView> job = findLive(ref, nullptr);
  if (!job) job = context_.ledger.findEnded(ref);
  if (!job ||
      (wanted.part != Part::Output && wanted.part != Part::Error && wanted.part != Part::Leftovers))
    return refuse(notFound());
  if (!select(question.caller, {}, true).mayRead(job->spec)) {
    return refuse({FailureKind::PermissionDenied, "User permission denied"});
  }
  if (wanted.part == Part::Leftovers) {
    if (std::optional<Failure> failure = whyNothingToFetch(*job))
      return refuse(std::move(*failure));
    return planPeek({.request = question.request,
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
  PeekPlan plan{.request = question.request,
                .source = {.key = placement.key, .keptCopy = !job->kept.folder.empty()},
                .part = wanted.part,
                .offset = wanted.offset,
                .jobEnded = result || job->result};
  if (result &&
      wanted.offset < (wanted.part == Part::Output ? result->outputBytes : result->errorBytes)) {
    plan.ifGone = finished;
  } else if (result && result->hasExitCode) {
    return answer(question.request, Peeked{.jobEnded = true, .attempt = placement.key.attempt});
  }
  planPeek(std::move(plan), *job);
}

void RequestHandler::planPeek(PeekPlan plan, const JobView& job) {
  const std::string& cluster = job.placement->cluster;
  const Channel* channel = plan.source.keptCopy ? nullptr : router_.find(cluster);
  const Account* account = context_.rules.directory.findAccount(job.spec.jobClass->user);
  if (channel != nullptr && !channel->up()) {
    return answer(plan.request,
                  Failure{FailureKind::Unreachable,
                          fmt::format("Cluster <{}>, which has the {}, is disconnected", cluster,
                                      plan.part == Part::Leftovers ? "files" : "output")});
  }
  if (account == nullptr)
    return answer(plan.request, Failure{FailureKind::Refused, "Job has already finished"});
  if (channel != nullptr) plan.source.peer = cluster;
  plan.source.account = *account;
  context_.turn.peeks.push_back(std::move(plan));
}

void RequestHandler::feed(const Question& question, const Feed& wanted) {
  const auto refuse = [&](Failure failure) { answer(question.request, std::move(failure)); };
  const Job* job = origin_.find({wanted.job});
  if (job == nullptr) return answer(question.request, Fed{});
  // Whoever types acts as the job's user, which not even an administrator may.
  if (job->spec.jobClass->user != question.caller)
    return refuse({FailureKind::PermissionDenied, "User permission denied"});
  if (!isInteractive(*job->spec.jobClass))
    return refuse({FailureKind::Refused, "Job is not interactive"});
  if (wanted.inputEvent.typed.size() > bounds::kInputEventBytes) {
    return refuse({FailureKind::Refused, fmt::format("The input is past the bound of {} bytes",
                                                     bounds::kInputEventBytes)});
  }
  const Account* account = context_.rules.directory.findAccount(question.caller);
  if (account == nullptr || !job->placement || !hasStarted(job->placement->execution.phase))
    return answer(question.request, Fed{});
  const Placement& placement = *job->placement;
  const std::string peer = router_.find(placement.cluster) == nullptr ? "" : placement.cluster;
  context_.turn.feeds.push_back(
      {question.request, {peer, *account, placement.key}, wanted.inputEvent});
}

}  // namespace ferry
