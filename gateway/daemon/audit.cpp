#include "gateway/daemon/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

std::string_view purposeOf(Action action) {
  switch (action) {
    case Action::Kill:
      return "kill a job";
    case Action::Stop:
      return "stop a job";
    case Action::Resume:
      return "resume a job";
    case Action::Remove:
      return "give up on a job";
    case Action::Requeue:
    case Action::RequeueHeld:
      return "requeue a job";
    default:
      return "signal a job";
  }
}

std::span<const JobRef> jobsNamedBy(const RequestBody& request) {
  if (const auto* control = std::get_if<ControlJobs>(&request)) return control->jobs;
  if (const auto* modify = std::get_if<ModifyJob>(&request)) return {&modify->job, 1};
  if (const auto* move = std::get_if<MoveJob>(&request)) return {&move->job, 1};
  return {};
}

// Empty if the reply denies nothing.
std::string denialIn(const ReplyBody& reply) {
  if (const auto* failure = std::get_if<Failure>(&reply))
    return failure->kind == FailureKind::PermissionDenied ? failure->message : "";
  const auto* controlled = std::get_if<Controlled>(&reply);
  const bool denies =
      controlled != nullptr &&
      std::ranges::count(controlled->outcomes, ControlOutcome::PermissionDenied) > 0;
  return denies ? "User permission denied" : "";
}

}  // namespace

std::string_view purposeOf(const RequestBody& request) {
  using Words = std::string_view;
  return std::visit(
      Overloaded{[](const Submit&) -> Words { return "submit a job"; },
                 [](const SubmitMany&) -> Words { return "submit jobs"; },
                 [](const ControlJobs& control) { return purposeOf(control.action); },
                 [](const ModifyJob&) -> Words { return "change a job"; },
                 [](const MoveJob&) -> Words { return "move a job"; },
                 [](const Peek&) -> Words { return "read a job's output"; },
                 [](const Feed&) -> Words { return "type into a job"; },
                 [](const ControlQueues&) -> Words { return "control a queue"; },
                 [](const Reconfigure&) -> Words { return "reconfigure"; },
                 [](const EditConfig&) -> Words { return "change the configuration"; },
                 [](const Reserve&) -> Words { return "change a reservation"; },
                 [](const Abandon&) -> Words { return "abandon a peer"; },
                 [](const Drain&) -> Words { return "drain or resume"; },
                 [](const Backup&) -> Words { return "back the store up"; },
                 [](const auto&) -> Words { return "look something up"; }},
      request);
}

bool actsOnJobs(const RequestBody& request) { return !jobsNamedBy(request).empty(); }

void logJobAction(const Log& log, const std::string& admin, const RequestBody& request) {
  const std::span<const JobRef> jobs = jobsNamedBy(request);
  const std::string first = fmt::format("{:.100}", toString(jobs.front()));
  log.inform(fmt::format("{} asks to {}: {}{}", admin, purposeOf(request), first,
                         jobs.size() == 1 ? "" : fmt::format(" and {} more", jobs.size() - 1)),
             {.job = first, .user = admin});
}

void RefusalLog::note(Uid uid, const std::string& user, std::string_view purpose,
                      const ReplyBody& reply) {
  const std::string denial = denialIn(reply);
  if (denial.empty()) return;
  if (!second_.running()) second_.start(Seconds(1), [this] { endSecond(); });
  if (++inSecond_ > kMostPerSecond) return;
  log_.warn(fmt::format("refused {}, who asked to {}: {}",
                        user.empty() ? fmt::format("uid {}", uid.value) : user, purpose, denial),
            {.user = user});
}

void RefusalLog::endSecond() {
  if (const std::uint64_t refusals = std::exchange(inSecond_, 0); refusals > kMostPerSecond)
    log_.warn(fmt::format("{} more refusals were not logged", refusals - kMostPerSecond));
}

}  // namespace ferry
