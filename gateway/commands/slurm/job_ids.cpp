#include "gateway/commands/slurm/job_ids.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "gateway/client/submit_request.h"
#include "gateway/commands/submit/submitted_jobs.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/slurm_ids.h"

namespace ferry {
namespace {

// Unlike Client::forEachJob(), it gives an array as a whole even if a peer sent it and it has
// ended.
std::map<JobRef, JobView> lookUpWholeJobs(Client& client, std::span<const JobRef> jobs,
                                          ListJobs request) {
  std::map<JobRef, JobView> found;
  request.withCauses = true;
  while (!jobs.empty()) {
    const auto batch = jobs.first(std::min(jobs.size(), bounds::kJobsPerRequest));
    request.jobs.assign(batch.begin(), batch.end());
    jobs = jobs.subspan(batch.size());
    for (JobView& job : client.ask<JobPage>(request).jobs) {
      const JobRef ref = job.ref;
      found.emplace(ref, std::move(job));
    }
  }
  return found;
}

struct JobsBetween {
  std::optional<JobView> last;  // The last that was seen. Absent only if there is none.
  bool complete = false;        // There is no later one.
};

// Reads one page of this cluster's jobs with ids above `after` and below `before`.
JobsBetween jobsBetween(Client& client, JobId after, JobId before, ListScope reach) {
  ListJobs request{.filter = JobFilter{.users = {"all"}},
                   .reach = reach,
                   .after = JobRef{"", after},
                   .wholeArrays = true};
  const auto isPast = [&](const JobRef& job) { return !job.origin.empty() || job.id >= before; };
  JobsBetween seen;
  while (!seen.last && !seen.complete) {
    auto page = client.ask<JobPage>(request);
    seen.complete = !page.next || isPast(*page.next);
    for (JobView& job : page.jobs) {
      if (!isPast(job.ref)) seen.last = std::move(job);
    }
    request.after = page.next.value_or(JobRef());
  }
  return seen;
}

// Looks back in ever larger windows, and halves a window that holds more than a page of jobs.
std::optional<JobView> nearestJobBelow(Client& client, JobId id, ListScope reach) {
  constexpr std::uint64_t kGrowth = 16;
  std::optional<JobView> nearest;
  // The job's id, if there is such a job, is at least `low` and at most `high`.
  std::uint64_t low = id.value - 1 - std::min<std::uint64_t>(id.value - 1, bounds::kArrayIndex);
  std::uint64_t high = id.value - 1;
  for (std::uint64_t window = kGrowth; low < high;
       window = std::min(window * kGrowth, high - low)) {
    const std::uint64_t after =
        high - (nearest ? (high - low + 1) / 2 : std::min(window, high - low));
    JobsBetween seen = jobsBetween(client, JobId{after}, id, reach);
    if (!seen.last) {
      high = after;
      continue;
    }
    nearest = std::move(seen.last);
    low = seen.complete ? high : nearest->ref.id.value;
  }
  return nearest;
}

// Finds the element that has `id` as its own.
std::optional<NamedJob> findByElementId(Client& client, JobId id, ListScope reach) {
  std::optional<JobView> array = nearestJobBelow(client, id, reach);
  if (!array || !array->array || !array->spec.fromSlurm) return std::nullopt;
  const auto index = static_cast<std::uint32_t>(id.value - array->ref.id.value);
  if (!placeOf(array->array->indexes, index)) return std::nullopt;
  return NamedJob{std::move(*array), {{index, index}}};
}

std::optional<NamedJob> withNamedTasks(const JobView& job, const std::vector<IndexRange>& tasks) {
  NamedJob named{job};
  if (tasks.empty()) return named;
  if (!job.array) return std::nullopt;
  // A peer's array has no list of indexes here.
  const bool isOwn = job.ref.origin.empty();
  for (const IndexRange& range : tasks) {
    for (std::uint64_t task = range.first; task <= range.last; task += range.step) {
      const std::uint32_t index = indexOfTask(job.spec, static_cast<std::uint32_t>(task));
      if (index != 0 && (!isOwn || placeOf(job.array->indexes, index)))
        appendIndex(named.indexes, index);
    }
  }
  return named.indexes.empty() ? std::nullopt : std::optional(std::move(named));
}

// A script that was forwarded must not act on the job that has here the id of one at its origin.
void refuseOriginsIds(const ClientConfig& config, const std::string& origin,
                      std::span<const syntax::SlurmJobId> ids,
                      std::span<const std::optional<NamedJob>> named) {
  const std::set<JobId> submitted = submittedJobs(config);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (!ids[i].whole.origin.empty()) continue;
    const bool isReceived = named[i] && !named[i]->job.ref.origin.empty();
    if (isReceived && named[i]->job.array && named[i]->indexes.empty()) {
      throw syntax::Error(
          fmt::format("This job runs at {1}, which has only some tasks of array {0}. Name a task, "
                      "or write {0}@{2} for all that are here",
                      ids[i].whole.id.value, config.cluster, origin));
    }
    if (isReceived || submitted.contains(named[i] ? named[i]->job.ref.id : ids[i].whole.id))
      continue;
    throw syntax::Error(
        fmt::format("Job {0} is ambiguous: this job runs at {1}, from where it cannot reach the "
                    "other jobs of {2}. "
                    "Write {0}@{1} for the job of that cluster",
                    ids[i].whole.id.value, config.cluster, origin));
  }
}

}  // namespace

std::vector<JobRef> NamedJob::refs() const {
  if (indexes.empty()) return {job.ref};
  std::vector<JobRef> elements;
  for (const IndexRange& range : indexes) {
    for (std::uint64_t index = range.first; index <= range.last; index += range.step)
      elements.push_back({job.ref.origin, job.ref.id, static_cast<std::uint32_t>(index)});
  }
  return elements;
}

JobRef enclosingJob(const Session& session) {
  JobRef job = scopeOf(session.config).enclosingJob;
  if (!job.id) return {};
  if (job.origin == session.config.cluster) job.origin.clear();
  job.index = wholeNumber<std::uint32_t>(session.config.setting("LSB_JOBINDEX")).value_or(0);
  return job;
}

std::vector<std::optional<NamedJob>> findSlurmJobs(Session& session,
                                                   std::span<const syntax::SlurmJobId> ids,
                                                   const ListJobs& request) {
  const JobRef inside = enclosingJob(session);
  const JobRef around{inside.origin, inside.id};
  const auto isOwnElement = [&](const syntax::SlurmJobId& id) {
    return inside.index != 0 && id.tasks.empty() &&
           id.whole == JobRef{"", JobId{inside.id.value + inside.index}};
  };
  std::vector<JobRef> refs;
  for (const syntax::SlurmJobId& id : ids) {
    JobRef& ref = refs.emplace_back(id.whole);
    if (ref.origin.empty() && ref.id == inside.id) ref.origin = inside.origin;
    if (ref.origin == session.config.cluster) ref.origin.clear();
  }
  if (std::ranges::any_of(ids, isOwnElement)) refs.push_back(around);
  const std::map<JobRef, JobView> jobs = lookUpWholeJobs(session.client, refs,
                                                         {.reach = request.reach,
                                                          .withDetails = request.withDetails,
                                                          .withVerdicts = request.withVerdicts});
  const auto array = jobs.find(around);
  std::vector<std::optional<NamedJob>> named(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (isOwnElement(ids[i]) && array != jobs.end() && array->second.spec.fromSlurm) {
      named[i] = NamedJob{array->second, {{inside.index, inside.index}}};
    } else if (const auto job = jobs.find(refs[i]); job != jobs.end()) {
      named[i] = withNamedTasks(job->second, ids[i].tasks);
    } else if (refs[i].origin.empty() && ids[i].tasks.empty()) {
      named[i] = findByElementId(session.client, refs[i].id, request.reach);
    }
  }
  if (!inside.origin.empty()) refuseOriginsIds(session.config, inside.origin, ids, named);
  return named;
}

std::optional<NamedJob> findSlurmJob(Session& session, std::string_view id) {
  const syntax::SlurmJobId parsed = syntax::parseSlurmJobId(id);
  if (!parsed.step.empty()) throw syntax::Error("Invalid job id: " + syntax::excerpt(id));
  return findSlurmJobs(session, {&parsed, 1}, {.reach = ListScope::History}).front();
}

}  // namespace ferry
