#include "gateway/reports/job_explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_use.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

std::string indented(std::string_view line) { return fmt::format("  {}\n", printable(line)); }

constexpr std::size_t kMostKinds = 5;

std::string verdictLine(const Verdict& verdict) {
  const VerdictWords words = wordsOf(verdict);
  std::string line = verdict.cluster;
  if (!verdict.queue.empty()) line += fmt::format(" (queue {})", verdict.queue);
  if (!line.empty()) line += ": ";
  line += words.reason;
  if (const std::string detail = detailOf(verdict); !detail.empty()) line += "; " + detail;
  if (verdict.plannedStart != WallTime())
    line += "; planned to start at " + timeAhead(verdict.plannedStart);
  if (!verdict.source.empty()) line += fmt::format(" [{}]", verdict.source);
  if (!words.remedy.empty()) line += " -> " + words.remedy;
  return indented(line);
}

// Merges the verdicts of several clusters that have the same cause into one.
Verdict mergeVerdicts(std::span<const Verdict> verdicts) {
  if (verdicts.size() == 1) return verdicts.front();
  std::vector<std::string> clusters;
  for (const Verdict& verdict : verdicts) {
    if (std::ranges::count(clusters, verdict.cluster) == 0) clusters.push_back(verdict.cluster);
  }
  return withPlace(verdicts.front(), syntax::join(clusters, ", "), "");
}

std::string explainWait(const JobView& job, WallTime now) {
  std::string text = fmt::format("It has waited {} in queue <{}> for {} slot(s).\n",
                                 roughDuration(elapsed(job.spec.submitted, now)),
                                 printable(job.spec.jobClass->queue), job.spec.jobClass->tasks);
  // The clusters that the user excluded with -clusters come last and share one line, since the user
  // already knows about them.
  std::vector<Verdict> leftOut;
  for (const Verdict& verdict : job.verdicts) {
    if (verdict.cause == Cause::LeftOutByClusters) {
      leftOut.push_back(verdict);
    } else {
      text += verdictLine(verdict);
    }
  }
  if (!leftOut.empty()) text += verdictLine(mergeVerdicts(leftOut));
  if (!job.scores.empty()) text += indented("Its place in line: " + scoresText(job));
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
    text += indented(fmt::format("{} -> bresume {}", suspendedReason(job), shellId(job)));
  }
  if (job.state == JobState::SystemSuspended) {
    const bool byWindow = job.placement && job.placement->execution.byRunWindow;
    text +=
        indented(suspendedReason(job) + (byWindow ? " -> wait for the window to open"
                                                  : " -> wait for that scheduler to resume it"));
  }
  if (job.state == JobState::Unknown && job.placement) {
    text +=
        indented(fmt::format("It may still be running -> bring the link up; or give up with `bkill "
                             "-r {}` or `ferry abandon {}`",
                             shellId(job), job.placement->cluster));
  }
  if (job.result) {
    text += indented(fmt::format("{} at {}{}", outcomeText(*job.result), longTime(job.result->time),
                                 endReasonSuffix(*job.result)));
  }
  return text;
}

// Names the job's dependency or begin time, if that holds the job back or has ended it.
std::string explainConditions(const JobView& job, WallTime now) {
  if (!job.details) return "";
  const bool orphan = job.result && job.result->reason == EndReason::Orphan;
  const bool depends = std::ranges::any_of(job.verdicts, [](const Verdict& verdict) {
    return verdict.obstacle == Obstacle::Dependency || verdict.obstacle == Obstacle::NeverSatisfied;
  });
  std::string text;
  if (orphan || depends) text += indented("Its dependency is " + job.details->dependency);
  if (isWaiting(job) && job.details->begin > now) {
    text += indented(fmt::format("It may start from {}, in {}", timeAhead(job.details->begin),
                                 roughDuration(elapsed(now, job.details->begin))));
  }
  return text;
}

// Jobs of one kind have the same explanation, apart from figures and times.
struct JobKind {
  JobState state = JobState::Unset;
  std::set<std::tuple<std::string, Cause, std::vector<std::string>>> causes;  // By cluster.
  std::optional<std::int32_t> exitCode;
  EndReason endReason = EndReason::None;
  std::string endMessage;

  bool operator==(const JobKind&) const = default;
};

JobKind kindOf(const JobView& job) {
  JobKind kind{.state = job.state};
  if (isWaiting(job)) {
    for (const Verdict& verdict : reasonsToWait(job))
      kind.causes.emplace(verdict.cluster, verdict.cause, subjectsOf(verdict));
  }
  if (job.result) {
    if (job.result->hasExitCode) kind.exitCode = job.result->exitCode;
    kind.endReason = job.result->reason;
    if (kind.endReason != EndReason::None) kind.endMessage = job.result->message;
  }
  return kind;
}

// Chooses the elements to explain: all those of a small array. Of a large one it takes an evenly
// spaced sample, and then the last elements, which wait longest.
std::vector<JobRef> sampleOf(const JobRef& array, std::span<const IndexRange> indexes) {
  constexpr std::uint64_t kHalf = bounds::kJobsPerRequest / 2;
  const std::uint64_t count = countIndexes(indexes);
  const std::uint64_t tail = count - std::min(count, kHalf);
  const std::uint64_t stride = (tail + kHalf - 1) / kHalf;
  std::vector<JobRef> sample;
  for (std::uint64_t place = 0; place < count;
       place = place < tail ? std::min(place + stride, tail) : place + 1) {
    sample.push_back({array.origin, array.id, indexAt(indexes, static_cast<std::uint32_t>(place))});
  }
  return sample;
}

}  // namespace

std::string explainJob(const JobView& job, WallTime now) {
  std::string text =
      fmt::format("Job <{}> is {}. ", printable(toString(job.ref)), stateName(job.state));
  text += isWaiting(job) ? explainWait(job, now) : explainRun(job, now);
  text += explainConditions(job, now);
  for (const std::string& line : efficiencyLines(job)) text += indented(line);
  for (const std::string& note : jobNotes(job)) text += indented(note);
  return text;
}

std::string explainArray(const JobView& array) {
  const ArrayStatus status = array.array.value_or(ArrayStatus());
  return fmt::format("Job <{}> is an array of {} element(s){}: {}.\n",
                     printable(toString(array.ref)), status.size(),
                     status.limit == 0 ? "" : fmt::format(", at most {} at a time", status.limit),
                     elementCounts(status));
}

std::string explainAlike(std::span<const JobView> jobs, bool areAll, WallTime now) {
  struct Group {
    JobKind kind;
    const JobView* first = nullptr;
    std::size_t others = 0;
  };
  std::vector<Group> groups;
  std::size_t unexplained = 0;
  for (const JobView& job : jobs) {
    JobKind kind = kindOf(job);
    if (const auto group = std::ranges::find(groups, kind, &Group::kind); group != groups.end()) {
      ++group->others;
    } else if (groups.size() < kMostKinds) {
      groups.push_back({std::move(kind), &job});
    } else {
      ++unexplained;
    }
  }
  std::string text;
  for (const Group& group : groups) {
    text += explainJob(*group.first, now);
    if (areAll && group.others > 0) text += indented(fmt::format("{} more like it", group.others));
  }
  return unexplained == 0 ? text
                          : text + "Other elements have other causes; ask about one of them.\n";
}

ListJobs queryToExplain(std::vector<JobRef> jobs) {
  // Only its origin knows an array as a whole.
  const bool whole = jobs.at(0).origin.empty();
  const bool alone = jobs.size() == 1;
  return {.jobs = std::move(jobs),
          .reach = ListScope::History,
          .withDetails = true,
          .withVerdicts = true,
          .wholeArrays = whole,
          .withUseHistory = alone};
}

std::string explainFound(std::span<const JobView> jobs, const JobLookUp& lookUp, WallTime now) {
  const JobView& whole = jobs.front();
  if (!whole.array) return explainAlike(jobs, true, now);
  if (whole.array->indexes.empty()) return explainArray(whole);
  std::vector<JobView> sample = lookUp(queryToExplain(sampleOf(whole.ref, whole.array->indexes)));
  const bool areAll = sample.size() == whole.array->size();
  std::erase_if(sample, [](const JobView& job) {
    return job.state == JobState::Running || job.state == JobState::Done;
  });
  return explainArray(whole) + explainAlike(sample, areAll, now);
}

}  // namespace ferry
