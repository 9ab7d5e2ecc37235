#include "gateway/reports/job_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// A Requeued event does not say whether the job was also held, so that is inferred from the `later`
// events.
bool wasHeldBefore(std::span<const JobEvent> later, const JobView& job) {
  for (const JobEvent& event : later) {
    if (event.kind != EventKind::KillRequested) return event.kind == EventKind::ResumeRequested;
  }
  return job.state == JobState::Held;
}

std::string privateFolderNote(const JobView& job, const RunStart& start) {
  std::string note = fmt::format(
      "The job was given {} on <{}>",
      start.workDir.empty() ? "a private folder" : "the private folder <" + start.workDir + '>',
      firstHost(job));
  if (start.sight == FolderVisibility::OtherHome)
    note += ", which does not see its user's home folder";
  if (start.sight == FolderVisibility::OtherFolder)
    note += ", which does not see the folder that it was submitted for";
  if (start.sight == FolderVisibility::Same) note += ", so that its files of -f meet no others";
  return note;
}

// Says what became of the files that the job left at its cluster, which `note` names. It is empty
// if the job left none.
std::string leftoversNote(const JobView& job, std::string note) {
  const KeptOutput& kept = job.kept;
  if (!kept.leftoversFolder.empty())
    return fmt::format("The files that it left there have come home to <{}>", kept.leftoversFolder);
  if (!job.result || (!job.result->scratchKept && job.result->keptUntil == WallTime())) return "";
  if (!kept.leftoversProblem.empty())
    note += fmt::format("did not come home ({}), and ", kept.leftoversProblem);
  if (job.result->keptUntil == WallTime()) return note + "stay for that cluster's KEEP_FILES_DAYS";
  // Whatever stopped delivery to the default folder would stop `ferry fetch` too, so the command
  // then names a new one.
  return note + fmt::format("are kept until {}; get them with: ferry fetch {}{}",
                            timeAhead(job.result->keptUntil), shellId(job),
                            kept.leftoversProblem.empty() ? "" : " NEW_FOLDER");
}

std::string copiedText(Copied copied) {
  return fmt::format("{} done, {} to do", memorySize(copied.bytes),
                     memorySize(copied.totalBytes - std::min(copied.totalBytes, copied.bytes)));
}

void addDataNotes(const JobView& job, std::vector<std::string>& notes) {
  const RunStart* start = startOf(job);
  const bool hasCopy = start != nullptr && start->workspaceCopy;
  if (job.details && !job.details->workspace.root.empty()) {
    notes.push_back(fmt::format(
        "Its workspace is <{}>{}", job.details->workspace.root,
        hasCopy ? fmt::format(", of which it was given a copy on <{}>", firstHost(job)) : ""));
  }
  if (job.details && job.details->container.isSet()) {
    const Container& container = job.details->container;
    notes.push_back(fmt::format("Its container is made by {} from <{}>",
                                namesOf(container.runtime).program, container.image));
  }
  if (job.results.totalBytes > 0)
    notes.push_back("Its results are being copied home: " + copiedText(job.results));
  if (!job.kept.changesProblem.empty())
    notes.push_back("Not all of its changes were applied to the workspace: " +
                    job.kept.changesProblem);
  if (hasCopy && !start->scratch)
    notes.push_back(
        leftoversNote(job, "The files that it wrote and that the workspace leaves out "));
}

// For a job that is not placed, the first verdict is about its own cluster.
bool isAboutAnotherCluster(const JobView& job, const Verdict& verdict) {
  if (job.placement)
    return !forwardCluster(job).empty() && verdict.cluster != job.placement->key.origin;
  return verdict.cluster != job.verdicts.front().cluster;
}

std::string extensionNote(const Extension& extension) {
  const auto minutes = [](Seconds time) {
    return std::chrono::duration<double, std::ratio<60>>(time).count();
  };
  return fmt::format("Its run limit is {:g} min, with {:g} min of grace, and {}",
                     minutes(extension.granted), minutes(extension.grace),
                     extension.last ? "is extended no further"
                                    : "is extended while no planned job needs its resources");
}

}  // namespace

bool isWaiting(const JobView& job) {
  return job.state == JobState::Pending || job.state == JobState::Held;
}

bool isEligible(const JobView& job) {
  constexpr std::array kOfTheJob{
      Obstacle::Held,       Obstacle::Dependency, Obstacle::NeverSatisfied, Obstacle::BeginTime,
      Obstacle::ArrayLimit, Obstacle::NoQueue,    Obstacle::QueueInactive};
  const auto holdsBack = [&](const Verdict& verdict) {
    return std::ranges::count(kOfTheJob, verdict.obstacle) > 0;
  };
  // The verdict on the job itself, if there is one, comes first.
  return job.state == JobState::Pending &&
         (job.verdicts.empty() || !holdsBack(job.verdicts.front()));
}

std::string hintOf(const JobView& job, std::string_view option) {
  if (!job.details) return "";
  const std::string start = fmt::format("-{} ", option);
  for (const std::string& unused : job.details->unusedOptions) {
    if (unused.starts_with(start)) return unused.substr(start.size());
  }
  return "";
}

const RunStart* startOf(const JobView& job) {
  return job.placement && job.placement->execution.start ? &*job.placement->execution.start
                                                         : nullptr;
}

std::string shownId(const JobView& job) { return toString(JobRef{job.ref.origin, job.ref.id}); }

std::string shellId(const JobView& job) {
  return job.ref.index == 0 ? toString(job.ref) : '"' + toString(job.ref) + '"';
}

std::string jobName(const JobView& job) {
  std::string name = orDash(job.spec.name);
  if (job.ref.index != 0) name += fmt::format("[{}]", job.ref.index);
  if (job.array && !job.array->indexes.empty()) name += '[' + toString(job.array->indexes) + ']';
  if (job.array && job.array->limit != 0) name += fmt::format("%{}", job.array->limit);
  return name;
}

std::string elementCounts(const ArrayStatus& array) {
  std::vector<std::string> counts;
  for (const JobState state :
       {JobState::Pending, JobState::Held, JobState::Running, JobState::Suspended,
        JobState::SystemSuspended, JobState::Done, JobState::Exited}) {
    const std::uint32_t count = elementsIn(array, state);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, stateName(state)));
  }
  return syntax::join(counts, ", ");
}

std::string suspendedReason(const JobView& job) {
  if (job.state == JobState::Suspended) return "The job was suspended by user";
  if (job.state == JobState::SystemSuspended && job.placement &&
      job.placement->execution.byRunWindow)
    return "The run windows of the queue are closed";
  return job.state == JobState::SystemSuspended ? "The job was suspended by the cluster's scheduler"
                                                : "";
}

std::string fromHost(const JobView& job) {
  if (job.ref.origin.empty()) return job.spec.fromHost;
  return fmt::format("{}@{}:{}", job.spec.fromHost, job.ref.origin, job.ref.id.value);
}

std::string shownHost(const JobView& job, const std::string& host) {
  const std::string cluster = forwardCluster(job);
  return cluster.empty() ? host : host + '@' + cluster;
}

std::string firstHost(const JobView& job) {
  const RunStart* start = startOf(job);
  return start == nullptr ? "" : shownHost(job, start->host);
}

std::string forwardCluster(const JobView& job) {
  return job.forwarded && job.placement && job.ref.origin.empty() ? job.placement->cluster : "";
}

std::vector<Verdict> reasonsToWait(const JobView& job) {
  std::vector<Verdict> verdicts = job.verdicts;
  const auto neverMeant = [](const Verdict& verdict) {
    return verdict.obstacle == Obstacle::RemoteOnly || verdict.obstacle == Obstacle::NotChosen;
  };
  if (!std::ranges::all_of(verdicts, neverMeant)) std::erase_if(verdicts, neverMeant);
  return verdicts;
}

std::vector<std::string> pendingReasons(const JobView& job) {
  std::vector<std::string> reasons;
  if (!isWaiting(job)) return reasons;
  for (const Verdict& verdict : reasonsToWait(job)) {
    std::string reason = wordsOf(verdict).reason;
    if (isAboutAnotherCluster(job, verdict)) reason += ": cluster <" + verdict.cluster + '>';
    if (std::ranges::count(reasons, reason) == 0) reasons.push_back(std::move(reason));
  }
  if (reasons.empty()) {
    reasons.emplace_back(job.state == JobState::Held ? "Job was suspended by the user while pending"
                                                     : "New job is waiting for scheduling");
  }
  return reasons;
}

std::string scoreText(std::string_view name, std::optional<std::int64_t> thousandths) {
  if (!thousandths) return "-";
  const double value = static_cast<double>(*thousandths) / kThousand;
  return name == "SYSTEM" ? fmt::format("({})", value)
                          : fmt::format("{:.{}f}", value, name == "FAIRSHARE" ? 3 : 2);
}

std::string scoresText(const JobView& job) {
  std::vector<std::string> scores;
  for (const Score& score : job.scores)
    scores.push_back(score.name + ' ' + scoreText(score.name, score.thousandths));
  return syntax::join(scores, ", ");
}

std::string outcomeText(const RunResult& result) {
  if (finalState(result) == JobState::Done) return "Done successfully";
  return result.hasExitCode ? fmt::format("Exited with exit code {}", result.exitCode) : "Exited";
}

std::string endReasonSuffix(const RunResult& result) {
  const std::string reason = endReasonText(result);
  return reason.empty() ? "" : "; " + reason;
}

Copied inputsCopied(const JobView& job) {
  const auto copying = std::ranges::find(job.verdicts, Cause::CopyingInputs, &Verdict::cause);
  return copying == job.verdicts.end() ? Copied() : copying->inputs;
}

std::string detailOf(const Verdict& verdict) {
  return verdict.inputs.totalBytes > 0 ? copiedText(verdict.inputs) : wordsOf(verdict).detail;
}

std::vector<std::string> jobNotes(const JobView& job) {
  std::vector<std::string> notes;
  if (job.staleSince != WallTime()) {
    const std::string executor = job.placement ? fmt::format("cluster <{}>", job.placement->cluster)
                                               : "a cluster of its elements";
    notes.push_back(fmt::format("The state is stale: {} was last heard from at {}", executor,
                                longTime(job.staleSince)));
  }
  if (const RunStart* start = startOf(job); start != nullptr && start->scratch) {
    notes.push_back(privateFolderNote(job, *start));
    notes.push_back(leftoversNote(job, "The files that it left there "));
  }
  addDataNotes(job, notes);
  std::erase(notes, "");
  if (const std::vector<std::string>& names = job.spec.jobClass->credentials->names;
      !names.empty() && !(job.placement && job.placement->withCredentials)) {
    notes.push_back("These variables look like credentials, and do not leave this cluster: " +
                    syntax::join(names, ", "));
  }
  if (job.placement && job.placement->execution.extension)
    notes.push_back(extensionNote(*job.placement->execution.extension));
  if (job.result && job.result->postExecCode != 0) {
    notes.push_back(
        fmt::format("The post-execution command exited with code {}", job.result->postExecCode));
  }
  if (!job.kept.problem.empty()) {
    notes.push_back("The output could not be written: " + job.kept.problem);
  }
  if (!job.kept.copyProblem.empty()) {
    notes.push_back("A file of -f was not copied back: " + job.kept.copyProblem);
  }
  if (job.kept.until != WallTime() && job.kept.until < wallNow()) {
    notes.push_back(fmt::format("The output was kept until {}; give -o to keep it for longer",
                                longTime(job.kept.until)));
  } else if (!job.kept.folder.empty()) {
    notes.push_back(fmt::format("The output is kept in <{}>; see it with bpeek {}", job.kept.folder,
                                toString(job.ref)));
  }
  return notes;
}

StateTimes stateTimes(const JobView& job, WallTime now) {
  const WallTime end = job.result ? job.result->time : now;
  StateTimes times;
  WallTime last = job.spec.submitted;
  // The total of the state that the job is in.
  Seconds* current = job.submittedHeld ? &times.held : &times.pending;
  const auto advanceTo = [&](WallTime time) {
    *current += elapsed(last, time);
    times.total += elapsed(last, time);
    last = std::max(last, time);
  };
  std::span<const JobEvent> later = job.events;
  for (const JobEvent& event : job.events) {
    later = later.subspan(1);
    advanceTo(std::min(event.time, end));
    const bool started = current == &times.running || current == &times.suspended;
    // A job that has not started is held or released as soon as that is requested. A running job
    // changes state only when its executor reports it.
    if (event.kind == EventKind::Started) {
      current = &times.running;
    } else if (event.kind == EventKind::Requeued) {
      current = wasHeldBefore(later, job) ? &times.held : &times.pending;
    } else if (event.kind == EventKind::Suspended || event.kind == EventKind::HeldAfterFailures ||
               (event.kind == EventKind::StopRequested && !started)) {
      current = started ? &times.suspended : &times.held;
    } else if (event.kind == EventKind::Resumed ||
               (event.kind == EventKind::ResumeRequested && !started)) {
      current = started ? &times.running : &times.pending;
    }
  }
  advanceTo(end);
  return times;
}

}  // namespace ferry
