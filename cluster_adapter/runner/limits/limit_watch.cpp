#include "cluster_adapter/runner/limits/limit_watch.h"

#include <algorithm>
#include <csignal>
#include <system_error>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/limits/process_limits.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/spool/use_file.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/process_limits.h"

namespace ferry {
namespace {

// A job that ends sooner is spared the file.
constexpr Millis kFirstPublication = Seconds(1);
constexpr Millis kPublicationGap = Seconds(3);

// Estimates the runner's own memory. The kernel's peak for the job's first process includes its
// time as a fork of the runner, so a peak below this proves nothing about the job.
std::uint64_t runnersOwnBytes(const Assignment& assignment) {
  constexpr std::uint64_t kProgramBytes = 8 * bounds::kMiB;
  constexpr std::uint64_t kCopies = 6;
  return kProgramBytes + kCopies * (assignment.script.size() + assignment.environment.size());
}

}  // namespace

LimitWatch::LimitWatch(EventLoop& loop, const AttemptFolder& folder, const Assignment& assignment,
                       Passed passed)
    : runnersOwnBytes_(runnersOwnBytes(assignment)),
      folder_(folder),
      manifest_(assignment.manifest),
      passed_(std::move(passed)),
      group_(killsForMemory(manifest_) ? ControlGroup::make(manifest_) : nullptr),
      backendMemory_(manifest_),
      launched_(folder),
      nextPublication_(steadyNow() + kFirstPublication),
      sample_(loop),
      hostCheck_(loop) {
  sampleAfter(nextSampleGap(manifest_, {}, {}));
  if (killsForMemory(manifest_) && manifest_.limits.memoryRule != MemoryRule::Hard &&
      manifest_.memoryControl.memoryPercent > 0) {
    checkHost();
  }
}

void LimitWatch::enterJob() const {
  if (group_) group_->join();
}

void LimitWatch::account(RunResult& result) {
  measure(bytesThatMatter());
  result.cpuTime = use_.cpuTime;
  result.maxMemoryBytes = std::max(peakBytes_, use_.processPeakBytes);
  result.averageMemoryBytes = std::min(averageBytes_.value(), result.maxMemoryBytes);
  if (backendMemory_.explains(result)) result.reason = EndReason::MemoryLimit;
  if (result.reason != EndReason::None || !isPastHardLimit()) return;
  result.reason = EndReason::MemoryLimit;
  if (result.exitCode == 0) result.exitCode = kSignalExitBase + SIGKILL;
}

void LimitWatch::sampleAfter(Millis gap) {
  sample_.start(gap, [this, gap] {
    const Millis before = ownCpuTime();
    const bool publishes = steadyNow() >= nextPublication_;
    measure(publishes ? 0 : bytesThatMatter());
    sampleAfter(nextSampleGap(manifest_, gap, ownCpuTime() - before));
    judge();
    if (publishes) publish();
  });
}

std::uint64_t LimitWatch::bytesThatMatter() const {
  const std::uint64_t withSwap =
      limitOn(ProcessResource::MemoryAndSwap, manifest_.details.setup.limits).value_or(peakBytes_);
  return std::min({peakBytes_, withSwap,
                   killsForMemory(manifest_) ? manifest_.limits.memoryBytes : peakBytes_});
}

void LimitWatch::measure(std::uint64_t roughUpTo) try {
  const Consumption elsewhere = isUnderScheduler(manifest_) ? launched_.read() : Consumption{};
  const std::uint64_t counted = group_ ? group_->memoryBytes() : 0;
  const Consumption here = measureDescendants(
      counted > 0 ? UINT64_MAX : roughUpTo - std::min(roughUpTo, elsewhere.memoryBytes));
  const std::uint64_t bytesHere = counted > 0 ? counted : here.memoryBytes;
  use_ = {.cpuTime = std::max(use_.cpuTime, here.cpuTime + elsewhere.cpuTime),
          .memoryBytes = launched_.confirmMemory(bytesHere),
          .processPeakBytes = std::max(here.processPeakBytes, elsewhere.processPeakBytes),
          .processes = here.processes + elsewhere.processes};
  peakBytes_ = std::max(peakBytes_, use_.memoryBytes);
  const std::uint64_t bytes = bytesHere + elsewhere.memoryBytes;
  averageBytes_.add(steadyNow(), bytes);
  live_ = {.measured = wallNow(),
           .cpuTime = use_.cpuTime,
           .memoryBytes = bytes,
           .peakBytes = std::max({live_.peakBytes, bytes, use_.processPeakBytes}),
           .processes = use_.processes,
           .averageBytes = averageBytes_.value()};
} catch (const std::system_error&) {
  // A shortage of descriptors or memory must not end the job. The last figures stand.
}

void LimitWatch::publish() try {
  nextPublication_ = steadyNow() + kPublicationGap;
  writeUse(folder_, live_);
} catch (const std::system_error&) {
  // Trouble with the spool must not end the job. Its figures then show as stale.
}

void LimitWatch::judge() {
  const RunLimits& limits = manifest_.limits;
  const std::uint64_t excess = use_.memoryBytes - std::min(use_.memoryBytes, limits.memoryBytes);
  if (isPastHardLimit()) {
    passed_(EndReason::MemoryLimit, SIGKILL);
  } else if (hostCheck_.running()) {
    excessNotice_.setExcess(excess);
    wasOver_ = wasOver_ && excess > 0;
  } else if (killsForMemory(manifest_) && excess > 0) {
    passed_(EndReason::MemoryLimit, SIGINT);
  }
  if (limits.cpuTime > Seconds(0) && use_.cpuTime > limits.cpuTime) {
    passed_(EndReason::CpuLimit, SIGXCPU);
  }
  if (const EndReason total = passedTotal(manifest_.details.setup, use_); total != EndReason::None)
    passed_(total, SIGINT);
}

// The job that is killed keeps its ExcessNotice until it has ended, so that no other is killed
// meanwhile.
void LimitWatch::checkHost() {
  const MemoryControl& control = manifest_.memoryControl;
  const bool over = use_.memoryBytes > manifest_.limits.memoryBytes;
  // Jobs that pass their limits together have one interval to learn of each other.
  const bool known = std::exchange(wasOver_, over);
  if (over && isHostFull(control, Figures("/proc/meminfo")) &&
      (control.killsAll || (known && excessNotice_.isWorst()))) {
    passed_(EndReason::MemoryLimit, SIGINT);
  } else {
    hostCheck_.start(std::max(control.interval, Seconds(1)), [this] { checkHost(); });
  }
}

bool LimitWatch::isPastHardLimit() const {
  const RunLimits& limits = manifest_.limits;
  if (limits.memoryBytes == 0 || limits.memoryRule != MemoryRule::Hard) return false;
  return peakBytes_ > limits.memoryBytes || (group_ && group_->ranOut()) ||
         use_.processPeakBytes > std::max(limits.memoryBytes, runnersOwnBytes_);
}

}  // namespace ferry
