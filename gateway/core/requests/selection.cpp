#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/turn.h"
#include "gateway/syntax/words.h"
#include "schema/logic/job_groups.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

constexpr std::string_view kHiddenName = "-";

bool admitsByAnyName(const Selection& selection, const JobClass& jobClass, JobState state,
                     bool forwarded) {
  const JobFilter& filter = selection.filter;
  return (!selection.users || selection.users->contains(jobClass.user)) &&
         (filter.queue.empty() || filter.queue == jobClass.queue) &&
         (filter.project.empty() || filter.project == jobClass.project) &&
         (filter.jobGroup.empty() || isInJobGroup(jobClass.jobGroup, filter.jobGroup)) &&
         (forwarded || !filter.forwardedOnly) &&
         (filter.states.empty() || std::ranges::find(filter.states, state) != filter.states.end());
}

void redactResult(RunResult& result) {
  result.message.clear();  // It may quote the command or its files.
  result.returned.clear();
}

}  // namespace

bool Selection::mayRead(const JobSpec& spec) const {
  return callerIsAdmin || spec.jobClass->user == caller;
}

std::string_view Selection::shownName(const JobSpec& spec) const {
  return spec.named || mayRead(spec) ? spec.name : kHiddenName;
}

bool Selection::admits(const JobSpec& spec, std::uint32_t index, JobState state,
                       bool forwarded) const {
  if (!admitsByAnyName(*this, *spec.jobClass, state, forwarded)) return false;
  // The pattern is matched against the name that the caller is shown, so that a hidden name cannot
  // be found by guessing.
  const auto matches = [&](std::string_view name) {
    return filter.nameInAnyCase
               ? syntax::matchesPattern(syntax::lowerCase(filter.name), syntax::lowerCase(name))
               : syntax::matchesPattern(filter.name, name);
  };
  const std::string_view name = shownName(spec);
  return filter.name.empty() || matches(name) ||
         (index != 0 && matches(fmt::format("{}[{}]", name, index)));
}

bool Selection::admits(const JobView& job) const {
  if (job.result && job.result->time < filter.endedSince) return false;
  JobState state = job.state;
  if (job.array && filter.byElementStates && !filter.states.empty()) {
    const auto shared = std::ranges::find_if(
        filter.states, [&](JobState wanted) { return elementsIn(*job.array, wanted) > 0; });
    state = shared == filter.states.end() ? JobState::Unset : *shared;
  }
  return admits(job.spec, job.ref.index, state, job.forwarded);
}

bool Selection::mayAdmitElements(const JobSpec& spec, JobState state) const {
  const bool tellsApart = filter.name.find_first_of("[]*") != std::string::npos;
  return tellsApart ? admitsByAnyName(*this, *spec.jobClass, state, false)
                    : admits(spec, 0, state, false);
}

void Selection::redact(JobView& job) const {
  job.spec.token = {};
  for (JobEvent& event : job.events) event.request = {};
  if (caller.empty()) job.use.reset();
  if (mayRead(job.spec)) return;
  job.spec.name = std::string(shownName(job.spec));
  job.spec.script = {};
  job.spec.environment = {};
  job.spec.screenedEnvironment = {};
  // The names of another user's variables, and what that user's files are, are their own business.
  if (!job.spec.jobClass->credentials->names.empty() ||
      !job.spec.jobClass->folders->datasets.empty()) {
    JobClass jobClass = *job.spec.jobClass;
    jobClass.folders = {};
    jobClass.credentials = {};
    job.spec.jobClass = std::make_shared<const JobClass>(std::move(jobClass));
  }
  for (Verdict& verdict : job.verdicts) {
    if (verdict.obstacle == Obstacle::Credentials) verdict.arguments = {"NAME"};
    verdict.inputs = {};
  }
  job.details.reset();
  job.kept = {};
  job.results = {};
  if (job.placement && job.placement->execution.start) {
    job.placement->execution.start->workDir.clear();
    job.placement->execution.start->home.clear();
  }
  if (job.result) redactResult(*job.result);
  if (job.placement && job.placement->execution.result)
    redactResult(*job.placement->execution.result);
}

}  // namespace ferry
