#include "schema/logic/run_use.h"

#include <algorithm>

#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

// Once a job has this many entries, a run is added to an earlier entry for its cluster, so that the
// job's record stays small.
constexpr std::size_t kSeparateRuns = 32;

// A peer's figures may be anything, and must not make a product or a sum overflow.
constexpr Millis kLongestRunTime = std::chrono::years(5);
constexpr Millis kMostTimeCharged = kLongestRunTime * bounds::kTasks;

void addUse(RunUse& sum, const RunUse& more) {
  for (const auto time : {&RunUse::runTime, &RunUse::slotTime, &RunUse::cpuTime})
    sum.*time = std::min(sum.*time + more.*time, kMostTimeCharged);
  sum.maxMemoryBytes = std::max(sum.maxMemoryBytes, more.maxMemoryBytes);
}

std::int64_t tasksOfRun(const JobClass& jobClass, const Placement& placement) {
  std::size_t hosts = 0;
  std::uint64_t tasks = 0;
  for (const HostShare& share : placement.execution.start->hosts) {
    if (hosts >= bounds::kHosts) break;
    const std::size_t alike = expandHostList(share.names).size();
    hosts += alike;
    tasks += alike * share.tasks;
  }
  if (hosts == 0) tasks = std::max(jobClass.tasks, placement.tasks);
  return static_cast<std::int64_t>(std::min<std::uint64_t>(tasks, bounds::kTasks));
}

RunUse useOfRun(const JobClass& jobClass, const Placement& placement, const RunResult& result) {
  const RunStart& start = *placement.execution.start;
  const Millis runTime = std::clamp(result.time - start.time, Millis(0), kLongestRunTime);
  return {.cluster = placement.cluster,
          .host = start.host,
          .runTime = runTime,
          .slotTime = runTime * tasksOfRun(jobClass, placement),
          .cpuTime = std::clamp(result.cpuTime, Millis(0), kMostTimeCharged),
          .maxMemoryBytes = result.maxMemoryBytes};
}

}  // namespace

void addRun(std::vector<RunUse>& runs, const JobClass& jobClass, const Placement& placement,
            const RunResult& result) {
  if (!placement.execution.start) return;
  RunUse run = useOfRun(jobClass, placement, result);
  const auto same = std::ranges::find(runs, run.cluster, &RunUse::cluster);
  if (runs.size() >= kSeparateRuns && same != runs.end()) return addUse(*same, run);
  runs.push_back(std::move(run));
}

std::vector<RunUse> runsOf(const JobView& job) {
  std::vector<RunUse> runs = job.earlierRuns;
  if (job.result && job.placement && job.placement->execution.start)
    runs.push_back(useOfRun(*job.spec.jobClass, *job.placement, *job.result));
  return runs;
}

std::optional<double> requestedMegabytes(const JobClass& jobClass, const RunStart& start) {
  const auto memory = std::ranges::find(jobClass.requirement.usage, "mem", &Usage::resource);
  if (memory == jobClass.requirement.usage.end()) return std::nullopt;
  double hosts = start.hosts.empty() ? 1 : 0;
  double tasks = start.hosts.empty() ? jobClass.tasks : 0;
  for (const HostShare& share : start.hosts) {
    const auto count = static_cast<double>(expandHostList(share.names).size());
    hosts += count;
    tasks += count * share.tasks;
  }
  const double each = static_cast<double>(memory->thousandths) / kThousand;
  if (memory->per == Per::Task) return each * tasks;
  return memory->per == Per::Host ? each * hosts : each;
}

RunUse totalOf(const std::vector<RunUse>& runs) {
  RunUse total;
  for (const RunUse& run : runs) addUse(total, run);
  return total;
}

}  // namespace ferry
