#include "gateway/core/origin/retries.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>

namespace ferry {
namespace {

constexpr Seconds kLongestPause{60};
constexpr unsigned kMostDoublings = 6;

}  // namespace

std::string prepareRetry(const Context& context, Job& job, const RunResult& result) {
  const Config& config = context.config();
  const bool preExec = result.reason == EndReason::PreExecFailed;
  std::uint16_t& retries = preExec ? job.preExecFailures : job.exitRequeues;
  const bool outOfTries = preExec ? retries >= config.preExecRetries
                                  : config.maxRequeues > 0 && retries >= config.maxRequeues;
  if (!preExec) job.preExecFailures = 0;
  job.intent = outOfTries || job.afterwards == AfterKill::Hold ? Intent::Stop : Intent::Run;
  job.afterwards = AfterKill::End;
  std::string text =
      fmt::format("{} exited with {} in cluster {}", preExec ? "its pre-execution command" : "it",
                  result.exitCode, job.placement->cluster);
  if (result.reason == EndReason::RunLimit) text += " at its run limit";
  if (outOfTries) {
    retries = 0;  // After `bresume` it has as many again.
    job.heldFor = preExec ? Cause::HeldAfterPreExec : Cause::HeldAfterRequeues;
    return fmt::format("{}, and {} is reached", text,
                       preExec ? "MAX_PREEXEC_RETRY" : "MAX_JOB_REQUEUE");
  }
  const Seconds pause(1U << std::min<unsigned>(retries, kMostDoublings));
  job.gate = std::make_shared<const StartCondition>(StartCondition{
      .begin = context.now().wall + std::min(pause, kLongestPause),
      .beginCause = preExec ? Cause::PausedAfterPreExec : Cause::PausedAfterRequeue});
  if (retries < std::numeric_limits<std::uint16_t>::max()) ++retries;
  return text;
}

}  // namespace ferry
