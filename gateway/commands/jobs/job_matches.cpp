#include "gateway/commands/jobs/job_matches.h"

#include <algorithm>
#include <span>
#include <utility>

#include "gateway/reports/job_facts.h"
#include "gateway/syntax/arrays.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

// Returns the array's elements whose indexes are wanted, or the array itself if all of them are.
std::vector<JobRef> elementsAmong(const JobView& array, std::span<const IndexRange> wanted) {
  std::vector<JobRef> elements;
  for (const IndexRange& range : array.array->indexes) {
    for (std::uint64_t next = range.first; next <= range.last; next += range.step) {
      const auto index = static_cast<std::uint32_t>(next);
      if (placeOf(wanted, index)) elements.push_back({array.ref.origin, array.ref.id, index});
    }
  }
  if (elements.size() == countIndexes(array.array->indexes)) return {array.ref};
  return elements;
}

// Asks for whole arrays, so that the gateway does not send the elements that are not wanted.
std::vector<JobRef> findElements(Client& client, const ListJobs& request,
                                 std::span<const IndexRange> wanted) {
  ListJobs arrays{.filter = request.filter, .reach = request.reach, .wholeArrays = true};
  arrays.filter.states.clear();
  arrays.filter.forwardedOnly = false;
  std::vector<JobRef> found;
  client.forEachJob(std::move(arrays), [&](const JobView& job) {
    if (job.array) {
      const std::vector<JobRef> elements = elementsAmong(job, wanted);
      found.insert(found.end(), elements.begin(), elements.end());
    } else if (placeOf(wanted, job.ref.index)) {
      found.push_back(job.ref);
    }
  });
  return found;
}

bool isInAny(const JobView& job, const std::vector<JobState>& states) {
  return std::ranges::any_of(states, [&](JobState state) {
    return job.array ? elementsIn(*job.array, state) > 0 : job.state == state;
  });
}

std::string_view withoutLastSlashes(std::string_view group) {
  return group.substr(0, group.find_last_not_of('/') + 1);
}

}  // namespace

std::vector<IndexRange> takeIndexes(std::string& name) {
  syntax::ArrayName array;
  try {
    array = syntax::parseArrayName(name);
  } catch (const syntax::Error&) {
    return {};  // It is a pattern, such as `sim[1*]`.
  }
  // An unset shell variable must not turn `bkill -J "$name[3]"` into a kill in every array.
  if (array.name.empty()) return {};
  syntax::checkBound("The index list", countIndexes(array.indexes), bounds::kArrayElements,
                     "elements");
  name = std::move(array.name);
  return ascending(std::move(array.indexes));
}

void forEachMatch(Client& client, ListJobs request,
                  const std::function<void(const JobView&)>& visit) {
  const std::string typed = request.filter.name;
  std::vector<IndexRange> wanted = takeIndexes(request.filter.name);
  if (!wanted.empty() && request.jobs.empty()) {
    request.jobs = findElements(client, request, wanted);
    // If no element matches, the name is tried literally: a plain job that is named after its
    // command can end in brackets too.
    if (request.jobs.empty()) {
      request.filter.name = typed;
      wanted.clear();
    }
  }
  if (request.filter.name.find_first_of("[]") != std::string::npos) request.wholeArrays = false;
  // The gateway would filter a whole array by its single summary state. An array should match if
  // any element does, so the states are checked here.
  std::vector<JobState> states;
  if (request.wholeArrays) states = std::exchange(request.filter.states, {});
  client.forEachJob(std::move(request), [&](const JobView& job) {
    if (!wanted.empty() && !job.array && !placeOf(wanted, job.ref.index)) return;
    if (states.empty() || isInAny(job, states)) visit(job);
  });
}

std::vector<JobRef> findMatches(Client& client, const ListJobs& request, WhichMatches take) {
  const std::string& group = request.filter.jobGroup;
  std::vector<JobRef> jobs;
  WallTime latest;
  forEachMatch(client, request, [&](const JobView& job) {
    if (!group.empty() &&
        withoutLastSlashes(job.spec.jobClass->jobGroup) != withoutLastSlashes(group))
      return;
    if (take == WhichMatches::Latest && !jobs.empty()) {
      if (job.spec.submitted < latest) return;
      if (job.ref.id != jobs.back().id || job.ref.origin != jobs.back().origin) jobs.clear();
    }
    latest = job.spec.submitted;
    jobs.push_back(job.ref);
  });
  return jobs;
}

}  // namespace ferry
