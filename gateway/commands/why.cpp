#include "gateway/commands/why.h"

#include <fmt/core.h>

#include "gateway/commands/display.h"
#include "gateway/commands/job_facts.h"
#include "schema/lsf_words.h"

namespace ferry {
namespace {

std::string indented(std::string_view line) { return fmt::format("  {}\n", printable(line)); }

std::string verdictLine(const Verdict& verdict) {
  std::string line = verdict.cluster;
  if (!verdict.queue.empty()) line += fmt::format(" (queue {})", verdict.queue);
  if (!line.empty()) line += ": ";
  line += verdict.reason;
  if (!verdict.detail.empty()) line += "; " + verdict.detail;
  if (!verdict.source.empty()) line += fmt::format(" [{}]", verdict.source);
  if (!verdict.remedy.empty()) line += " -> " + verdict.remedy;
  return indented(line);
}

std::string explainWait(const JobView& job, WallTime now) {
  std::string text = fmt::format("It has waited {} in queue <{}> for {} slot(s).\n",
                                 roughDuration(elapsed(job.spec.submitted, now)),
                                 printable(job.spec.terms->queue), job.spec.terms->tasks);
  for (const Verdict& verdict : job.verdicts) text += verdictLine(verdict);
  return job.verdicts.empty() ? text + indented(pendingReasons(job).front()) : text;
}

std::string explainRun(const JobView& job, WallTime now) {
  const RunStart* start = startOf(job);
  std::string text = "It never started.\n";
  if (start != nullptr && job.placement) {
    text = fmt::format("It started {} ago on host <{}> of cluster <{}>.\n",
                       roughDuration(elapsed(start->time, now)), printable(start->host),
                       printable(job.placement->cluster));
  } else if (!job.result) {
    text = "Its start has not been reported.\n";
  }
  if (job.state == JobState::Suspended) {
    text += indented(fmt::format("{} -> bresume {}", kSuspendedReason, toString(job.ref)));
  }
  if (job.state == JobState::Unknown && job.placement) {
    text +=
        indented(fmt::format("It may still be running -> bring the link up; or give up with `bkill "
                             "-r {}` or `ferry abandon {}`",
                             toString(job.ref), job.placement->cluster));
  }
  if (job.result) {
    const std::string reason = endReasonText(*job.result);
    text += indented(fmt::format("{} at {}{}", outcomeText(*job.result), longTime(job.result->time),
                                 reason.empty() ? "" : "; " + reason));
  }
  return text;
}

}  // namespace

std::string explainJob(const JobView& job, WallTime now) {
  std::string text =
      fmt::format("Job <{}> is {}. ", printable(toString(job.ref)), stateName(job.state));
  text += isWaiting(job) ? explainWait(job, now) : explainRun(job, now);
  for (const std::string& note : jobNotes(job)) text += indented(note);
  return text;
}

}  // namespace ferry
