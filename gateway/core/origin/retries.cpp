#include "gateway/core/origin/retries.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <string_view>

namespace ferry {
namespace {

constexpr Seconds kLongestPause{60};
constexpr unsigned kMostDoublings = 6;

struct Cause {
  std::string_view event;  // How the event's text begins.
  std::string_view limit;  // How it ends, if the job was held.
  std::string_view whilePaused;
  std::string_view whileHeld;
};

constexpr Cause kPreExec{
    .event = "its pre-execution command exited with",
    .limit = "MAX_PREEXEC_RETRY is reached",
    .whilePaused = "The job's pre-exec command exited with non-zero status",
    .whileHeld = "The job's pre-exec command has reached its retry limit (MAX_PREEXEC_RETRY)"};
constexpr Cause kExitCode{.event = "it exited with",
                          .limit = "MAX_JOB_REQUEUE is reached",
                          .whilePaused = "The requeued job is waiting for rescheduling",
                          .whileHeld = "The job has reached its requeue limit (MAX_JOB_REQUEUE)"};

}  // namespace

std::string prepareRetry(const Context& context, Job& job, const RunResult& result) {
  const Config& config = context.config();
  const bool preExec = result.reason == EndReason::PreExecFailed;
  const Cause& cause = preExec ? kPreExec : kExitCode;
  std::uint16_t& retries = preExec ? job.preExecFailures : job.exitRequeues;
  const bool outOfTries = preExec ? retries >= config.preExecRetries
                                  : config.maxRequeues > 0 && retries >= config.maxRequeues;
  if (!preExec) job.preExecFailures = 0;
  job.intent = outOfTries || job.afterwards == Afterwards::Hold ? Intent::Stop : Intent::Run;
  job.afterwards = Afterwards::End;
  std::string text =
      fmt::format("{} {} in cluster {}", cause.event, result.exitCode, job.placement->cluster);
  if (result.reason == EndReason::RunLimit) text += " at its run limit";
  if (outOfTries) {
    retries = 0;  // So that `bresume` gives it as many again.
    return fmt::format("{}, and {}", text, cause.limit);
  }
  const Seconds pause(1U << std::min<unsigned>(retries, kMostDoublings));
  job.gate = std::make_shared<const Gate>(
      Gate{.begin = context.now.wall + std::min(pause, kLongestPause)});
  if (retries < std::numeric_limits<std::uint16_t>::max()) ++retries;
  return text;
}

std::optional<Verdict> whyRetryWaits(const Context& context, const Job& job) {
  if (job.events.empty() || job.events.back().kind != EventKind::Requeued) return std::nullopt;
  const std::string& text = job.events.back().text;
  const Cause& cause = text.starts_with(kPreExec.event) ? kPreExec : kExitCode;
  const bool held = job.intent == Intent::Stop;
  if (!text.starts_with(cause.event) || (held ? !text.ends_with(cause.limit) : !job.gate))
    return std::nullopt;
  return Verdict{.cluster = context.cluster(),
                 .queue = job.spec.jobClass->queue,
                 .obstacle = held ? Obstacle::Held : Obstacle::BeginTime,
                 .reason = std::string(held ? cause.whileHeld : cause.whilePaused),
                 .detail = text,
                 .remedy = held ? "mend the cause, then bresume the job"
                                : "wait; it is tried again within a minute"};
}

}  // namespace ferry
