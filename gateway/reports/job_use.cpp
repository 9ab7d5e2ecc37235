#include "gateway/reports/job_use.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "schema/bounds.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

using FractionalSeconds = std::chrono::duration<double>;

std::string percentOf(double part, double whole) {
  return fmt::format("{:.0f}%", 100 * part / whole);
}

std::string secondsText(Millis time) {
  return fmt::format("{:.1f} s", FractionalSeconds(time).count());
}

Millis suspensionOfLastRun(const JobView& job, WallTime end) {
  Millis sum{};
  WallTime since = end;  // While the job is suspended, when that began.
  for (const JobEvent& event : job.events) {
    const WallTime time = std::min(event.time, end);
    if (event.kind == EventKind::Started) {
      sum = {};
      since = end;
    } else if (event.kind == EventKind::Suspended) {
      since = std::min(since, time);
    } else if (event.kind == EventKind::Resumed) {
      sum += std::max(time - std::exchange(since, end), Millis(0));
    }
  }
  return sum + (end - since);
}

}  // namespace

std::optional<Millis> cpuTimeOf(const JobView& job) {
  if (job.result) return job.result->cpuTime;
  return job.use ? std::optional(job.use->latest.cpuTime) : std::nullopt;
}

std::uint64_t peakMemoryOf(const JobView& job) {
  if (job.result) return job.result->maxMemoryBytes;
  return job.use ? job.use->latest.peakBytes : 0;
}

std::uint64_t averageMemoryOf(const JobView& job) {
  if (job.result) return job.result->averageMemoryBytes;
  return job.use ? job.use->latest.averageBytes : 0;
}

Millis latestRunTime(const JobView& job, WallTime now) {
  const RunStart* start = startOf(job);
  if (start == nullptr) return {};
  const WallTime end = job.result ? job.result->time : now;
  return std::max(end - start->time - suspensionOfLastRun(job, end), Millis(0));
}

std::uint64_t reservedMemoryOf(const JobView& job) {
  constexpr double kMostBytes = 0x1p63;
  const RunStart* start = startOf(job);
  const std::optional<double> megabytes =
      requestedMegabytes(*job.spec.jobClass, start == nullptr ? RunStart() : *start);
  return static_cast<std::uint64_t>(
      std::clamp(megabytes.value_or(0) * bounds::kMiB, 0.0, kMostBytes));
}

std::optional<Efficiency> efficiencyOf(const JobView& job) {
  if (!job.result || !job.details || !job.placement || startOf(job) == nullptr) return std::nullopt;
  std::vector<RunUse> last;
  addRun(last, *job.spec.jobClass, *job.placement, *job.result);
  if (last.empty()) return std::nullopt;
  const std::uint64_t reserved = reservedMemoryOf(job);
  // Time spent suspended does not count against the run limit, and the job could use no CPU in it.
  const RunUse& run = last.front();
  const Millis running =
      std::max(run.runTime - suspensionOfLastRun(job, job.result->time), Millis(0));
  const std::int64_t tasks = run.slotTime / std::max(run.runTime, Millis(1));
  return Efficiency{.cpuTime = run.cpuTime,
                    .slotTime = running * tasks,
                    .peakBytes = run.maxMemoryBytes,
                    .askedBytes = reserved > 0 ? reserved : job.spec.jobClass->limits.memoryBytes,
                    .runTime = running,
                    .runLimit = job.spec.runLimit};
}

std::vector<std::string> efficiencyLines(const JobView& job) {
  const std::optional<Efficiency> run = efficiencyOf(job);
  std::vector<std::string> lines;
  if (!run) return lines;
  const auto share = [](Millis part, Millis whole) {
    return percentOf(FractionalSeconds(part).count(), FractionalSeconds(whole).count());
  };
  // The start of a process would outweigh the rest of a shorter run.
  if (run->runTime >= Seconds(1)) {
    lines.push_back(fmt::format("It used {} of the CPU time of its slots: {} of {}",
                                share(run->cpuTime, run->slotTime), secondsText(run->cpuTime),
                                secondsText(run->slotTime)));
  }
  if (run->askedBytes > 0 && run->peakBytes > 0) {
    lines.push_back(fmt::format(
        "It used {} of the memory that it asked for: {} of {}",
        percentOf(static_cast<double>(run->peakBytes), static_cast<double>(run->askedBytes)),
        memorySize(run->peakBytes), memorySize(run->askedBytes)));
  }
  if (run->runLimit > Seconds(0)) {
    lines.push_back(fmt::format("It used {} of its run limit: {} of {}",
                                share(run->runTime, run->runLimit), secondsText(run->runTime),
                                secondsText(run->runLimit)));
  }
  return lines;
}

std::string useTable(std::span<const JobView> jobs, WallTime now) {
  std::vector<std::vector<std::string>> rows;
  for (const JobView& job : jobs) {
    if (!job.use || !job.placement) continue;
    const LiveUse& use = job.use->latest;
    const std::uint64_t limit = job.spec.jobClass->limits.memoryBytes;
    rows.push_back({toString(job.ref), job.spec.jobClass->user, job.placement->cluster,
                    secondsText(use.cpuTime), shortMemorySize(use.memoryBytes),
                    shortMemorySize(use.peakBytes), limit == 0 ? "-" : shortMemorySize(limit),
                    std::to_string(use.processes),
                    roughDuration(elapsed(use.measured, now)) + (job.use->stale ? ", stale" : "")});
  }
  Table table{.columns = {{"JOB"}, {"USER"}, {"CLUSTER"}}, .delimiter = "  "};
  table.addNumberColumns({"CPU", "MEMORY", "PEAK", "LIMIT", "PROCESSES"});
  table.columns.push_back({"AGE"});
  return rows.empty() ? "" : '\n' + table.fitted(rows);
}

}  // namespace ferry
