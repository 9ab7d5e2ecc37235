#include "cluster_adapter/output/report.h"

#include <fmt/core.h>

#include <algorithm>

#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

constexpr std::size_t kMostNamedRanges = 100;
constexpr std::string_view kReportRule =
    "------------------------------------------------------------";

std::string dateText(WallTime time) { return strftimeLocal("%a %b %e %H:%M:%S %Y", time); }

// Programs read the report by lines, so a name may not make lines of its own.
std::string oneLine(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  return text;
}

std::string secondsBetween(WallTime from, WallTime to) {
  return fmt::format("{} sec.",
                     std::chrono::round<Seconds>(std::max(to - from, Millis(0))).count());
}

// `2*a`, `1*b`; a job of one task has only its host's name.
std::vector<std::string> hostWords(const JobClass& jobClass, const RunStart& start) {
  std::vector<std::string> words;
  for (const HostShare& share : start.hosts) {
    for (const std::string& host : expandHostList(share.names)) {
      if (words.size() < bounds::kHosts) words.push_back(fmt::format("{}*{}", share.tasks, host));
    }
  }
  if (!words.empty()) return words;
  return {jobClass.tasks > 1 ? fmt::format("{}*{}", jobClass.tasks, start.host) : start.host};
}

std::string joinLines(std::vector<std::string> lines) {
  std::string text;
  for (std::string& line : lines) text += oneLine(std::move(line)) + "\n";
  return text;
}

std::string headers(const EndedRun& job) {
  const Placement& place = job.placement;
  const std::string host = place.execution.start.value_or(RunStart{}).host;
  const bool done = finalState(place.execution.result.value_or(RunResult{})) == JobState::Done;
  return joinLines(
      {fmt::format("Sender: LSF System <lsfadmin@{}>", host.empty() ? *job.spec.fromHost : host),
       fmt::format("Subject: Job {}: <{}> in cluster <{}> {}", batchJobId(place.key),
                   reportedName(job), place.key.origin, done ? "Done" : "Exited")});
}

std::string quotedScript(std::string_view script) {
  const std::string_view shown = script.substr(0, kQuotedScriptBytes);
  return fmt::format("Your job looked like:\n\n{0}\n# LSBATCH: User input\n{1}{2}{3}{0}\n",
                     kReportRule, shown, shown.ends_with('\n') ? "" : "\n",
                     shown.size() < script.size() ? "(... more ...)\n" : "");
}

std::string outcomeText(const RunResult& result) {
  if (finalState(result) == JobState::Done) return "Successfully completed.\n";
  const std::string reason = oneLine(endReasonText(result));
  return (reason.empty() ? "" : reason + ".\n") +
         (result.hasExitCode ? fmt::format("Exited with exit code {}.\n", result.exitCode)
                             : "Exited\n");
}

std::string usage(const EndedRun& job, const RunResult& result) {
  const std::optional<RunStart>& start = job.placement.execution.start;
  const std::uint64_t megabytes = (result.maxMemoryBytes + bounds::kMiB - 1) / bounds::kMiB;
  const double average = static_cast<double>(result.averageMemoryBytes) / bounds::kMiB;
  const auto row = [](std::string_view name, std::string_view value = "-") {
    return fmt::format("    {:<45}{}\n", fmt::format("{} :", name), value);
  };
  const std::optional<double> requested =
      requestedMegabytes(*job.spec.jobClass, start.value_or(RunStart{}));
  const auto requestedLess = [&](std::uint64_t used) {
    return requested ? fmt::format("{:.2f} MB", *requested - static_cast<double>(used)) : "-";
  };
  return "Resource usage summary:\n\n" +
         row("CPU time",
             fmt::format("{:.2f} sec.", std::chrono::duration<double>(result.cpuTime).count())) +
         row("Max Memory", megabytes > 0 ? fmt::format("{} MB", megabytes) : "-") +
         row("Average Memory", average > 0 ? fmt::format("{:.2f} MB", average) : "-") +
         row("Total Requested Memory", requestedLess(0)) +
         row("Delta Memory", megabytes > 0 ? requestedLess(megabytes) : "-") + row("Max Swap") +
         row("Max Processes") + row("Max Threads") +
         row("Run time", start ? secondsBetween(start->time, result.time) : "-") +
         row("Turnaround time", secondsBetween(job.spec.submitted, result.time));
}

std::string reportOfRun(const EndedRun& job, std::string_view script) {
  const RunResult result = job.placement.execution.result.value_or(RunResult{});
  return fmt::format("{0}Terminated at {1}\nResults reported at {1}\n\n{2}\n{3}\n{4}\n",
                     reportOfStart(job), dateText(result.time),
                     quotedScript(script.empty() ? job.details.command : script),
                     outcomeText(result), usage(job, result));
}

}  // namespace

std::string batchJobId(const AttemptKey& key) {
  return key.index == 0 ? std::to_string(key.id.value)
                        : fmt::format("{}[{}]", key.id.value, key.index);
}

std::string reportedName(const EndedRun& job) {
  const std::uint32_t index = job.placement.key.index;
  if (index == 0) return job.spec.name;
  const std::vector<IndexRange>& ranges = job.details.indexes;
  const bool listed = !ranges.empty() && ranges.size() <= kMostNamedRanges;
  return fmt::format("{}[{}]", job.spec.name, listed ? toString(ranges) : std::to_string(index));
}

std::string fileAtOrigin(const EndedRun& job, const OutputFile& file) {
  const AttemptKey& key = job.placement.key;
  return resolveJobFile(file.path, key, wantedWorkDir(key, job.spec, job.details), job.details.home,
                        hostInPaths(job.placement));
}

std::string reportOfStart(const EndedRun& job) {
  const Placement& place = job.placement;
  const JobClass& jobClass = *job.spec.jobClass;
  const RunStart start = place.execution.start.value_or(RunStart{});
  const std::vector<std::string> hosts = hostWords(jobClass, start);
  std::vector<std::string> lines = {fmt::format(
      "Job <{}> was submitted from host <{}> by user <{}> in cluster <{}> at {}", reportedName(job),
      job.spec.fromHost, jobClass.user, place.key.origin, dateText(job.spec.submitted))};
  if (place.execution.start) {
    lines.push_back(fmt::format(
        "Job was executed on host(s) <{}>, in queue <{}>, as user <{}> in cluster <{}> at {}",
        hosts.front(), place.queue, place.execution.account, place.cluster, dateText(start.time)));
    for (std::size_t i = 1; i < hosts.size(); ++i) {
      lines.push_back(fmt::format("{:28}<{}>", "", hosts[i]));
    }
    lines.push_back(fmt::format("<{}> was used as the home directory.", start.home));
    lines.push_back(fmt::format("<{}> was used as the working directory.", start.workDir));
    if (start.workspaceCopy) lines.emplace_back("The job had a copy of its workspace.");
    if (start.scratch) lines.emplace_back("That is a private folder of this job.");
    if (place.execution.result && place.execution.result->scratchKept)
      lines.emplace_back("`bjobs -l` says where the files that it left there are.");
    lines.push_back("Started at " + dateText(start.time));
  }
  return joinLines(std::move(lines));
}

std::string reportHead(const EndedRun& job, std::string_view script) {
  return headers(job) + "\n" + reportBody(job, script);
}

std::string reportBody(const EndedRun& job, std::string_view script) {
  return reportOfRun(job, script) + "The output (if any) follows:\n\n";
}

std::string reportAfterOutput(const EndedRun& job, std::string_view script) {
  return fmt::format("\n{}\n{}\n{}The output (if any) is above this job summary.\n\n", kReportRule,
                     headers(job), reportOfRun(job, script));
}

std::string reportOfCopies(const EndedRun& job) {
  const std::vector<FileCopy>& copies = job.details.copies;
  const RunResult result = job.placement.execution.result.value_or(RunResult{});
  std::string lines;
  for (std::size_t i = 0; i < std::min(copies.size(), result.returned.size()); ++i) {
    const std::string& problem = result.returned[i].problem;
    if (problem.empty()) continue;
    lines += oneLine(fmt::format("Unable to copy <{}> back to <{}>: {}", copies[i].remote,
                                 copies[i].local, problem)) +
             "\n";
  }
  return lines.empty() ? "" : fmt::format("\n\nPS:\n\n{}\n", lines);
}

std::string reportTail(std::string_view errorFile) {
  return fmt::format("\n\nPS:\n\nRead file <{}> for stderr output of this job.\n\n",
                     oneLine(std::string(errorFile)));
}

}  // namespace ferry
