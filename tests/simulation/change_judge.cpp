#include "tests/simulation/change_judge.h"

#include <fmt/core.h>

#include "gateway/core/origin/job_queries.h"
#include "schema/logic/lsf_words.h"
#include "tests/simulation/judge.h"

namespace ferry::sim {
namespace {

bool followsLast(const Disk& disk, const StateChanges& record) {
  const EventId last = disk.stateChanges.empty() ? EventId() : disk.stateChanges.rbegin()->first;
  return record.previous == last && record.first > last;
}

bool isNews(const Disk& disk, const Job& job) {
  const auto before = disk.jobs.find(job.key());
  // An element that is only taken out of its array has the state that it had inside.
  if (before == disk.jobs.end()) return job.index == 0 || isForwarded(job);
  return unfinishedState(before->second) != unfinishedState(job);
}

}  // namespace

void checkStateChanges(const std::string& cluster, const Disk& disk,
                       std::span<const Change> changes) {
  std::map<JobKey, JobState> told;
  std::map<JobKey, JobState> changed;
  for (const Change& change : changes) {
    if (const auto* record = std::get_if<StateChanges>(&change)) {
      if (!followsLast(disk, *record))
        throw Violation("", cluster + "'s events do not follow each other");
      for (const StateChange& one : record->changes) told[one.job] = one.state;
    } else if (const auto* ended = std::get_if<AddHistory>(&change)) {
      if (ended->job.ref.origin.empty())
        changed[{ended->job.ref.id, ended->job.ref.index}] = ended->job.state;
    } else if (const auto* job = std::get_if<Job>(&change); job != nullptr && !job->elements) {
      if (isNews(disk, *job) || changed.contains(job->key()))
        changed[job->key()] = unfinishedState(*job);
    }
  }
  for (const auto& [job, state] : changed) {
    if (told[job] != state) {
      throw Violation("", fmt::format("{}'s job {} became {} with no event", cluster,
                                      toString(job.ref()), stateName(state)));
    }
  }
}

}  // namespace ferry::sim
