#include "schema/logic/lsf_words.h"

#include <fmt/core.h>

namespace ferry {
namespace {

std::string_view reasonText(EndReason reason) {
  switch (reason) {
    case EndReason::Owner:
      return "TERM_OWNER: job killed by owner";
    case EndReason::Admin:
      return "TERM_ADMIN: job killed by root or an administrator";
    case EndReason::RunLimit:
      return "TERM_RUNLIMIT: job killed after reaching LSF run time limit";
    case EndReason::CwdNotExist:
      return "TERM_CWD_NOTEXIST: the job's working directory does not exist on the execution host";
    case EndReason::StartFailed:
      return "TERM_OTHER: the job could not be started";
    case EndReason::Lost:
      return "TERM_ZOMBIE: the job was lost and its result is not known";
    case EndReason::Backend:
      return "TERM_OTHER: job cancelled by the cluster's scheduler";
    case EndReason::ExternalSignal:
      return "TERM_EXTERNAL_SIGNAL: job killed by a signal from outside Ferry";
    case EndReason::ForceOwner:
      return "TERM_FORCE_OWNER: job killed by owner without time for cleanup";
    case EndReason::ForceAdmin:
      return "TERM_FORCE_ADMIN: job killed by root or an administrator without time for cleanup";
    case EndReason::RequeueOwner:
      return "TERM_REQUEUE_OWNER: job killed and requeued by owner";
    case EndReason::RequeueAdmin:
      return "TERM_REQUEUE_ADMIN: job killed and requeued by root or an administrator";
    case EndReason::MemoryLimit:
      return "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit";
    case EndReason::CpuLimit:
      return "TERM_CPULIMIT: job killed after reaching LSF CPU usage limit";
    case EndReason::SwapLimit:
      return "TERM_SWAP: job killed after reaching LSF swap usage limit";
    case EndReason::ProcessLimit:
      return "TERM_PROCESSLIMIT: job killed after reaching LSF process limit";
    case EndReason::ThreadLimit:
      return "TERM_THREADLIMIT: job killed after reaching LSF thread limit";
    case EndReason::Orphan:
      return "TERM_ORPHAN_SYSTEM: orphaned job terminated automatically by LSF";
    case EndReason::PreExecFailed:
      return "TERM_PRE_EXEC_FAIL: job aborted by its pre-execution command";
    case EndReason::InputFailed:
    case EndReason::Data:
      return "TERM_DATA: job's data could not be delivered";
    case EndReason::None:
      break;
  }
  return "";
}

std::uint32_t ArrayStatus::* counterOf(JobState state) {
  switch (state) {
    case JobState::Pending:
      return &ArrayStatus::pending;
    case JobState::Held:
      return &ArrayStatus::held;
    case JobState::Suspended:
      return &ArrayStatus::suspended;
    case JobState::SystemSuspended:
      return &ArrayStatus::systemSuspended;
    case JobState::Done:
      return &ArrayStatus::done;
    case JobState::Exited:
      return &ArrayStatus::exited;
    default:
      return &ArrayStatus::running;
  }
}

}  // namespace

std::string_view stateName(JobState state) {
  switch (state) {
    case JobState::Pending:
      return "PEND";
    case JobState::Held:
      return "PSUSP";
    case JobState::Running:
      return "RUN";
    case JobState::Suspended:
      return "USUSP";
    case JobState::SystemSuspended:
      return "SSUSP";
    case JobState::Done:
      return "DONE";
    case JobState::Exited:
      return "EXIT";
    case JobState::Unknown:
    case JobState::Unset:
      break;
  }
  return "UNKWN";
}

std::uint32_t elementsIn(const ArrayStatus& array, JobState state) {
  return state == JobState::Unknown || state == JobState::Unset ? 0 : array.*counterOf(state);
}

std::uint32_t& counterFor(ArrayStatus& array, JobState state) { return array.*counterOf(state); }

std::string_view refusalText(ControlOutcome outcome) {
  switch (outcome) {
    case ControlOutcome::AlreadyFinished:
      return "Job has already finished";
    case ControlOutcome::PermissionDenied:
      return "User permission denied";
    case ControlOutcome::NotStarted:
      return "Job has not started yet";
    case ControlOutcome::NotSuspended:
      return "Job is not suspended";
    case ControlOutcome::NotAtOrigin:
      return "Job can be requeued only at the cluster that it was submitted to";
    case ControlOutcome::ScriptGone:
      return "Job's script, environment or dependency is no longer kept; submit it again";
    case ControlOutcome::Interactive:
      return "Interactive job cannot be requeued";
    case ControlOutcome::Accepted:
    case ControlOutcome::NotFound:
    case ControlOutcome::Unset:
      break;
  }
  return "No matching job found";
}

JobState finalState(const RunResult& result) {
  const bool done = result.hasExitCode && result.exitCode == 0 && result.reason == EndReason::None;
  return done ? JobState::Done : JobState::Exited;
}

std::string endReasonText(const RunResult& result) {
  const std::string_view text = reasonText(result.reason);
  if (text.empty() || result.message.empty()) return std::string(text);
  return fmt::format("{} ({})", text, result.message);
}

std::string toString(const JobRef& job) {
  const std::string index = job.index == 0 ? "" : fmt::format("[{}]", job.index);
  return fmt::format("{}{}{}{}", job.id.value, index, job.origin.empty() ? "" : "@", job.origin);
}

}  // namespace ferry
