#include "cluster_adapter/runner/limits/usage.h"

#include <fmt/core.h>
#include <linux/kcmp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/runner/limits/figures.h"
#include "cluster_adapter/runner/limits/process_limits.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr Millis kShortestGap(100);
constexpr Millis kLimitedGap = Seconds(1);
// This keeps the figures at the origin within kUseFreshFor.
constexpr Millis kUsualGap = Seconds(4);
constexpr Millis kLongestGap = Seconds(10);
constexpr int kGapPerCost = 20;

Millis toMillis(const timeval& time) {
  return Seconds(time.tv_sec) + std::chrono::round<Millis>(std::chrono::microseconds(time.tv_usec));
}

// True between vfork and exec, which is how a large program starts a small one.
bool borrowsMemory(const ProcessFacts& process) {
  return ::syscall(SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) == 0;
}

// Sums the processes' PSS, in which a shared page is divided among those that map it.
std::uint64_t proportionalBytes(const std::vector<ProcessFacts>& processes) {
  std::uint64_t bytes = 0;
  for (const ProcessFacts& process : processes) {
    if (borrowsMemory(process)) continue;
    const Figures memory(fmt::format("/proc/{}/smaps_rollup", process.pid));
    // The file cannot be read if the process has since ended, or hides its memory.
    bytes += memory.empty() ? processFacts(process.pid).value_or(ProcessFacts{}).residentBytes
                            : memory["Pss:"] * bounds::kKiB;
  }
  return bytes;
}

Millis ticksToMillis(std::uint64_t ticks) {
  return Millis(Seconds(ticks)) / ::sysconf(_SC_CLK_TCK);
}

// Adds the processes that are alive to `use`, which has those that have ended.
Consumption withLiving(Consumption use, const std::vector<ProcessFacts>& processes,
                       std::uint64_t roughUpTo) {
  std::uint64_t ticks = 0;
  for (const ProcessFacts& process : processes) {
    ticks += process.cpuTicks;
    use.memoryBytes += process.residentBytes;
    use.processes += process.zombie ? 0 : 1;
  }
  use.cpuTime += ticksToMillis(ticks);
  // Twice, since a process that forks or ends in mid-count has some pages counted again.
  for (int round = 0; round < 2 && processes.size() > 1 && use.memoryBytes > roughUpTo; ++round) {
    use.memoryBytes = std::min(use.memoryBytes, proportionalBytes(processes));
  }
  return use;
}

}  // namespace

Consumption measureDescendants(std::uint64_t roughUpTo) {
  rusage ended{};
  ::getrusage(RUSAGE_CHILDREN, &ended);
  return withLiving(
      {.cpuTime = toMillis(ended.ru_utime) + toMillis(ended.ru_stime),
       .processPeakBytes = static_cast<std::uint64_t>(ended.ru_maxrss) * bounds::kKiB},
      ProcessTree::members(), roughUpTo);
}

// The ended children are read first, so that one that ends meanwhile is not counted twice.
Consumption measureBelow(pid_t root) {
  const Millis ended = ticksToMillis(processFacts(root).value_or(ProcessFacts{}).childCpuTicks);
  return withLiving({.cpuTime = ended}, ProcessTree::membersBelow(root), 0);
}

Millis ownCpuTime() {
  rusage own{};
  ::getrusage(RUSAGE_SELF, &own);
  return toMillis(own.ru_utime) + toMillis(own.ru_stime);
}

bool killsForMemory(const JobManifest& manifest) {
  return manifest.limits.memoryBytes > 0 && (manifest.limits.memoryRule != MemoryRule::PerProcess ||
                                             manifest.memoryControl.memoryPercent > 0);
}

Millis nextSampleGap(const JobManifest& manifest, Millis lastGap, Millis lastCost) {
  Millis longest = kUsualGap;
  if (killsForMemory(manifest) || manifest.limits.cpuTime > Seconds(0) ||
      limitsTotals(manifest.details.setup))
    longest = kLimitedGap;
  if (killsForMemory(manifest) && manifest.limits.memoryRule == MemoryRule::Hard)
    longest = kShortestGap;
  return std::max(std::clamp(2 * lastGap, kShortestGap, longest),
                  std::min(kGapPerCost * lastCost, kLongestGap));
}

}  // namespace ferry
