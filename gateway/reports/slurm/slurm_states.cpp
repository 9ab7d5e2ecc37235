#include "gateway/reports/slurm/slurm_states.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <ranges>

#include "gateway/reports/job_facts.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// These two begin with the values of SlurmState, in their order.
constexpr std::array<std::string_view, 26> kLongStateNames{
    "PENDING",       "RUNNING",   "SUSPENDED", "COMPLETING",    "COMPLETED",    "CANCELLED",
    "FAILED",        "TIMEOUT",   "NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL",    "CONFIGURING",
    "DEADLINE",      "PREEMPTED", "REQUEUED",  "REQUEUE_FED",   "REQUEUE_HOLD", "RESIZING",
    "RESV_DEL_HOLD", "REVOKED",   "SIGNALING", "SPECIAL_EXIT",  "STAGE_OUT",    "STOPPED",
    "LAUNCH_FAILED", "EXPEDITING"};
constexpr std::array<std::string_view, kLongStateNames.size()> kShortStateNames{
    "PD", "R",  "S",  "CG", "CD", "CA", "F",  "TO", "NF", "OOM", "BF", "CF", "DL",
    "PR", "RQ", "RF", "RH", "RS", "RD", "RV", "SI", "SE", "SO",  "ST", "LF", "EX"};
constexpr std::size_t kOwnStateCount = static_cast<std::size_t>(SlurmState::OutOfMemory) + 1;

SlurmState slurmStateAfter(const RunResult& result) {
  switch (result.reason) {
    case EndReason::Owner:
    case EndReason::Admin:
    case EndReason::ForceOwner:
    case EndReason::ForceAdmin:
    case EndReason::Backend:
    case EndReason::Orphan:
      return SlurmState::Cancelled;
    case EndReason::RunLimit:
    case EndReason::CpuLimit:
      return SlurmState::Timeout;
    case EndReason::MemoryLimit:
    case EndReason::SwapLimit:
      return SlurmState::OutOfMemory;
    case EndReason::Lost:
      return SlurmState::NodeFail;
    default:
      return finalState(result) == JobState::Done ? SlurmState::Completed : SlurmState::Failed;
  }
}

std::string_view slurmReasonAfter(const JobView& job) {
  if (job.result->reason == EndReason::Orphan) return "DependencyNeverSatisfied";
  switch (slurmStateAfter(*job.result)) {
    case SlurmState::Timeout:
      return "TimeLimit";
    case SlurmState::OutOfMemory:
      return "OutOfMemory";
    case SlurmState::NodeFail:
      return "NodeDown";
    case SlurmState::Failed:
      if (job.result->endingSignal != 0) return "RaisedSignal";
      if (job.result->reason == EndReason::None) return "NonZeroExitCode";
      return job.result->reason == EndReason::Data ? "SystemFailure" : "JobLaunchFailure";
    default:
      return "None";
  }
}

// Returns an empty text if the cause's obstacle says enough.
std::string_view slurmReasonForCause(Cause cause) {
  switch (cause) {
    case Cause::SlotsKeptForOthers:
    case Cause::InRemoteQueue:
    case Cause::InBackendQueue:
    case Cause::InBackendQueueWithReason:
      return "Priority";
    case Cause::ReservationElsewhere:
    case Cause::NotInReservation:
    case Cause::ReservationTooSmall:
    case Cause::ReservationNotActive:
    case Cause::ReservationFull:
      return "Reservation";
    case Cause::ReservationGone:
      return "ReservationDeleted";
    case Cause::AboveQueueLimit:
    case Cause::TooFewSlots:
    case Cause::QueueHasNoHosts:
      return "PartitionConfig";
    case Cause::HeldAfterFailedLaunches:
    case Cause::HeldAfterPreExec:
      return "launch_failed_requeued_held";
    case Cause::HeldAfterRequeues:
      return "JobHoldMaxRequeue";
    default:
      return "";
  }
}

std::string_view slurmReasonForObstacle(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::None:
    case Obstacle::InTransit:
      return "None";
    case Obstacle::Held:
      return "JobHeldUser";
    case Obstacle::NoSlots:
      return "Resources";
    case Obstacle::Limit:
      return "AssociationResourceLimit";
    case Obstacle::Dependency:
      return "Dependency";
    case Obstacle::NeverSatisfied:
      return "DependencyNeverSatisfied";
    case Obstacle::BeginTime:
      return "BeginTime";
    case Obstacle::ArrayLimit:
      return "JobArrayTaskLimit";
    case Obstacle::QueueInactive:
      return "PartitionDown";
    case Obstacle::NoQueue:
    case Obstacle::NotReceiving:
      return "PartitionInactive";
    case Obstacle::FwdUsers:
    case Obstacle::GroupUnknown:
    case Obstacle::AccountRefused:
      return "AccountNotAllowed";
    case Obstacle::NoPeer:
    case Obstacle::LinkDown:
    case Obstacle::Rewound:
    case Obstacle::DiskLow:
    case Obstacle::LaunchFailed:
      return "ReqNodeNotAvail";
    default:
      return "BadConstraints";
  }
}

// Slurm gives one reason, so this is the verdict of the cluster that is nearest to starting the
// job.
const Verdict& mostHopefulVerdict(const JobView& job) {
  if (job.placement) return job.verdicts.front();
  return *std::ranges::min_element(job.verdicts, {}, [](const Verdict& verdict) {
    const Obstacle obstacle = verdict.obstacle;
    if (obstacle == Obstacle::None || obstacle == Obstacle::NoSlots) return 0;
    if (obstacle == Obstacle::Limit) return 1;
    return obstacle == Obstacle::RemoteOnly || obstacle == Obstacle::NotChosen ? 3 : 2;
  });
}

}  // namespace

std::string_view longNameOf(SlurmState state) {
  return kLongStateNames.at(static_cast<std::size_t>(state));
}

std::string_view shortNameOf(SlurmState state) {
  return kShortStateNames.at(static_cast<std::size_t>(state));
}

std::set<SlurmState> parseSlurmStates(std::span<const std::string> names) {
  std::set<SlurmState> states;
  for (const std::string& typed : names) {
    const std::string name = syntax::upperCase(typed);
    bool known = false;
    for (std::size_t i = 0; i < kLongStateNames.size(); ++i) {
      if (name != "ALL" && name != kLongStateNames.at(i) && name != kShortStateNames.at(i))
        continue;
      known = true;
      if (i < kOwnStateCount) states.insert(static_cast<SlurmState>(i));
    }
    if (known) continue;
    throw syntax::Mistyped("Invalid job state specified: " + syntax::excerpt(typed),
                           syntax::closestName(name, kLongStateNames));
  }
  return states;
}

std::vector<JobState> jobStatesFor(const std::set<SlurmState>& states) {
  std::set<JobState> found;
  for (const SlurmState state : states) {
    if (state == SlurmState::Pending || state == SlurmState::Completing)
      found.insert({JobState::Pending, JobState::Held});
    if (state == SlurmState::Running || state == SlurmState::Completing)
      found.insert({JobState::Running, JobState::Unknown});
    if (state == SlurmState::Suspended || state == SlurmState::Completing)
      found.insert({JobState::Suspended, JobState::SystemSuspended});
    if (hasEnded(state))
      found.insert(state == SlurmState::Completed ? JobState::Done : JobState::Exited);
  }
  return {found.begin(), found.end()};
}

SlurmState slurmStateOf(const JobView& job) {
  if (job.result) return slurmStateAfter(*job.result);
  if (killRequestOf(job) != nullptr) return SlurmState::Completing;
  if (isWaiting(job)) return SlurmState::Pending;
  // A job whose cluster is silent has not failed.
  const bool runs = job.state == JobState::Running || job.state == JobState::Unknown;
  return runs ? SlurmState::Running : SlurmState::Suspended;
}

std::string_view slurmReasonOf(const JobView& job) {
  if (job.result) return slurmReasonAfter(job);
  if (!isWaiting(job)) return "None";
  if (job.verdicts.empty()) return job.state == JobState::Held ? "JobHeldUser" : "None";
  const Verdict& verdict = mostHopefulVerdict(job);
  const std::string_view reason = slurmReasonForCause(verdict.cause);
  return reason.empty() ? slurmReasonForObstacle(verdict.obstacle) : reason;
}

std::string SlurmExit::text() const { return fmt::format("{}:{}", code, signal); }

SlurmExit slurmExitOf(const JobView& job) {
  constexpr int kOutOfMemorySignal = 125;
  if (!job.result) return {};
  const SlurmState state = slurmStateAfter(*job.result);
  if (state == SlurmState::OutOfMemory) return {0, kOutOfMemorySignal};
  if (job.result->endingSignal != 0) return {0, job.result->endingSignal};
  const int code = job.result->hasExitCode ? job.result->exitCode : 0;
  const bool failed = state == SlurmState::Failed || state == SlurmState::NodeFail;
  return {code == 0 && failed ? 1 : code};
}

const JobEvent* killRequestOf(const JobView& job) {
  for (const JobEvent& event : std::views::reverse(job.events)) {
    if (event.kind == EventKind::KillRequested) return &event;
    if (event.kind == EventKind::Requeued) break;
  }
  return nullptr;
}

std::uint32_t restartsOf(const JobView& job) {
  return static_cast<std::uint32_t>(
      std::ranges::count(job.events, EventKind::Requeued, &JobEvent::kind));
}

std::string_view slurmRefusalText(ControlOutcome outcome) {
  switch (outcome) {
    case ControlOutcome::NotFound:
      return "Invalid job id specified";
    case ControlOutcome::AlreadyFinished:
      return "Job/step already completing or completed";
    case ControlOutcome::PermissionDenied:
      return "Access/permission denied";
    case ControlOutcome::NotStarted:
      return "Job is pending execution";
    case ControlOutcome::NotSuspended:
      return "Job is not suspended";
    default:
      return refusalText(outcome);
  }
}

}  // namespace ferry
