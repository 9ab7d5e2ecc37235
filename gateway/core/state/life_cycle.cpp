#include "gateway/core/state/life_cycle.h"

#include <algorithm>
#include <array>

#include "schema/logic/abilities.h"

namespace ferry {
namespace {

constexpr std::size_t kMaxEvents = 100;
constexpr std::ptrdiff_t kFirstEventsKept = 10;

Action actionOf(const ControlJobs& request, Phase phase) {
  const bool ends = request.signal == kSignalKill ||
                    (!isAlive(phase) &&
                     (request.signal == kSignalInterrupt || request.signal == kSignalTerminate));
  return request.action == Action::Signal && ends ? Action::Kill : request.action;
}

std::string suspenderOf(const Execution& execution) {
  if (execution.byRunWindow) return "its queue's RUN_WINDOW";
  return execution.suspendedBySystem ? "the cluster's scheduler" : "";
}

}  // namespace

std::shared_ptr<const JobClass> withTasks(std::shared_ptr<const JobClass> jobClass,
                                          std::uint32_t tasks) {
  if (tasks <= jobClass->tasks) return jobClass;
  JobClass more = *jobClass;
  more.tasks = tasks;
  return std::make_shared<const JobClass>(std::move(more));
}

JobState unfinishedState(Phase phase, Intent intent) {
  if (phase == Phase::Suspended) return JobState::Suspended;
  if (hasStarted(phase)) return JobState::Running;
  return intent == Intent::Stop ? JobState::Held : JobState::Pending;
}

JobState unfinishedState(const Execution& execution, Intent intent) {
  const bool bySystem = execution.phase == Phase::Suspended && execution.suspendedBySystem;
  return bySystem ? JobState::SystemSuspended : unfinishedState(execution.phase, intent);
}

void addEvent(std::vector<JobEvent>& events, JobEvent event) {
  if (events.size() >= kMaxEvents) events.erase(events.begin() + kFirstEventsKept);
  events.push_back(std::move(event));
}

void addPhaseEvent(std::vector<JobEvent>& events, Phase before, const Execution& after,
                   WallTime now) {
  if (!hasStarted(before) && after.start) addEvent(events, {after.start->time, EventKind::Started});
  if (before != Phase::Suspended && after.phase == Phase::Suspended)
    addEvent(events, {now, EventKind::Suspended, suspenderOf(after)});
  if (before == Phase::Suspended && after.phase == Phase::Running)
    addEvent(events, {now, EventKind::Resumed});
}

EndReason asKillReason(EndReason reason) {
  constexpr std::array kOfKills{EndReason::Owner,        EndReason::ForceOwner,
                                EndReason::ForceAdmin,   EndReason::RequeueOwner,
                                EndReason::RequeueAdmin, EndReason::Orphan};
  return std::ranges::count(kOfKills, reason) > 0 ? reason : EndReason::Admin;
}

bool isRequeue(EndReason reason) {
  return reason == EndReason::RequeueOwner || reason == EndReason::RequeueAdmin;
}

std::optional<ControlOutcome> checkCommand(const Command& command, const JobClass& jobClass,
                                           const std::vector<JobEvent>& events) {
  if (!command.byAdmin && jobClass.user != command.user) return ControlOutcome::PermissionDenied;
  if (command.requeues() && isInteractive(jobClass)) return ControlOutcome::Interactive;
  const Token& request = command.request.token;
  if (request != Token{} && std::ranges::find(events, request, &JobEvent::request) != events.end())
    return ControlOutcome::Accepted;
  return std::nullopt;
}

ControlDecision decideControl(const Command& command, const JobClass& jobClass, Phase phase,
                              Intent intent, const std::vector<JobEvent>& events, WallTime now) {
  if (const auto outcome = checkCommand(command, jobClass, events)) return {*outcome};
  if (command.requeues()) return {ControlOutcome::NotAtOrigin};
  if (phase == Phase::Ended) return {ControlOutcome::AlreadyFinished};
  // An executor cannot drop a job whose processes still run, so `bkill -r` becomes SIGKILL here.
  const std::int32_t signal =
      command.request.action == Action::Remove ? kSignalKill : command.request.signal;
  const auto accept = [&](EventKind kind, Control control) {
    const JobEvent event{now, kind, command.user, control.signal, command.request.token};
    // A kill is final, so no later request replaces it.
    if (intent == Intent::Kill) control.intent = intent;
    return ControlDecision{.control = std::move(control), .event = event};
  };
  switch (actionOf(command.request, phase)) {
    case Action::Kill:
    case Action::Remove:
      return accept(EventKind::KillRequested,
                    {.intent = Intent::Kill,
                     .reason = jobClass.user == command.user ? EndReason::Owner : EndReason::Admin,
                     .signal = signal == kSignalKill ? kSignalKill : 0});
    case Action::Stop:
      return accept(EventKind::StopRequested, {.intent = Intent::Stop});
    case Action::Resume:
      if (intent != Intent::Stop && phase != Phase::Suspended)
        return {ControlOutcome::NotSuspended};
      return accept(EventKind::ResumeRequested, {.intent = Intent::Run});
    default:
      if (!isAlive(phase)) return {ControlOutcome::NotStarted};
      return accept(EventKind::SignalRequested, {.intent = Intent::Unchanged, .signal = signal});
  }
}

}  // namespace ferry
