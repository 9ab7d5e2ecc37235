#include "gateway/core/requests/request_handler.h"

#include <fmt/core.h>

#include <span>
#include <utility>

namespace ferry {
namespace {

constexpr Millis kLongestWaitForStart{250};

std::optional<Failure> checkRole(const Rules& rules, const Account& caller, Role role) {
  const auto denied = [](std::string_view why) {
    return Failure{FailureKind::PermissionDenied,
                   fmt::format("User permission denied{}{}", why.empty() ? "" : ". ", why)};
  };
  const Account& gateway = rules.gatewayUser;
  if (role == Role::GatewayUser) {
    if (caller.uid == gateway.uid || caller.uid == Uid{0}) return std::nullopt;
    return denied("Only the gateway's own user and root may back up");
  }
  if (rules.isAdmin(caller.name)) return std::nullopt;
  if (role == Role::Admin) return denied("");
  if (gateway.uid && caller.uid != gateway.uid)
    return denied(fmt::format("The gateway runs as <{}> and serves only that user", gateway.name));
  return std::nullopt;
}

std::span<const JobRef> jobsActedOn(const RequestBody& request) {
  if (const auto* control = std::get_if<ControlJobs>(&request)) return control->jobs;
  if (const auto* modify = std::get_if<ModifyJob>(&request)) return {&modify->job, 1};
  if (const auto* move = std::get_if<MoveJob>(&request)) return {&move->job, 1};
  return {};
}

}  // namespace

void RequestHandler::take(const Call& call, RequestBody body) {
  const Rules& rules = servers_.context.rules();
  if (std::optional<Failure> denial = checkRole(rules, call.caller, roleFor(body)))
    return servers_.turn.answer(call.id, std::move(*denial));
  // An administrator may act on anybody's jobs, so that is logged.
  if (const std::span<const JobRef> jobs = jobsActedOn(body);
      !jobs.empty() && rules.isAdmin(call.caller.name)) {
    const std::string first = fmt::format("{:.100}", toString(jobs.front()));
    servers_.turn.inform(
        fmt::format("{} asks to {}: {}{}", call.caller.name, purposeOf(body), first,
                    jobs.size() == 1 ? "" : fmt::format(" and {} more", jobs.size() - 1)),
        {.job = first, .user = call.caller.name});
  }
  const RequestKind& kind = kindOf(body);
  if (kind.timing == Timing::AfterScheduling) return defer(call, std::move(body));
  kind.serve(servers_, call, body);
}

void RequestHandler::defer(Call call, RequestBody question) {
  questions_.push_back({std::move(call), std::move(question), servers_.context.now().steady});
}

void RequestHandler::forget(RequestId request) {
  servers_.dependencies.forget(request);
  servers_.changer.forget(request);
  servers_.reservations.forget(request);
  servers_.waiters.forget(request);
  std::erase_if(questions_, [&](const Question& question) { return question.call.id == request; });
}

void RequestHandler::answerQuestions() {
  for (Question& question : std::exchange(questions_, {})) {
    if (isWorthWaitingFor(question)) {
      questions_.push_back(std::move(question));
    } else {
      kindOf(question.body).serve(servers_, question.call, question.body);
    }
  }
}

// A job's first command may be to ask about itself, and must not be told that it is pending. So a
// question about one job that is about to run waits a moment for the news of its start.
bool RequestHandler::isWorthWaitingFor(const Question& question) const {
  const auto* query = std::get_if<ListJobs>(&question.body);
  if (query == nullptr || query->jobs.size() != 1 ||
      servers_.context.now().steady >= question.askedAt + kLongestWaitForStart)
    return false;
  const JobRef job = normalised(servers_.context, query->jobs.front());
  const Job* own = job.origin.empty() ? servers_.jobs.find({job.id, job.index}) : nullptr;
  const AttemptEntry* entry = own != nullptr && own->placement
                                  ? servers_.attempts.find(own->placement->key)
                                  : servers_.attempts.findJob(job);
  return entry != nullptr && entry->isAboutToRun();
}

std::optional<SteadyTime> RequestHandler::deadline() const {
  if (questions_.empty()) return std::nullopt;
  return questions_.front().askedAt + kLongestWaitForStart;
}

}  // namespace ferry
