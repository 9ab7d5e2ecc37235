#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "gateway/commands/jobs/job_control.h"
#include "gateway/commands/jobs/job_matches.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/reports/job_facts.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using syntax::Arguments;

bool choosesStates(const Arguments& arguments) {
  return arguments.has("a") || arguments.has("d") || arguments.has("e") || arguments.has("r");
}

std::vector<JobState> statesOf(const Arguments& arguments) {
  const bool all = arguments.has("a");
  std::vector<JobState> states;
  if (all || arguments.has("r") || !choosesStates(arguments)) {
    states = {JobState::Running, JobState::Suspended, JobState::SystemSuspended, JobState::Unknown};
  }
  if (all || arguments.has("d")) states.push_back(JobState::Done);
  if (all || arguments.has("e")) states.push_back(JobState::Exited);
  return states;
}

// Replaces each array in `jobs` with its elements that are in one of `states`. Removes and reports
// each job that is in another state, and returns whether there was any.
bool keepToStates(Client& client, std::vector<JobRef>& jobs, const std::vector<JobState>& states) {
  std::map<JobRef, std::vector<JobRef>> replaced;
  bool any = false;
  const auto drop = [&](const JobView& job, std::string_view subject) {
    printError(
        fmt::format("Job <{}>: {}, which the options do not select", toString(job.ref), subject));
    replaced[job.ref].clear();
    any = true;
  };
  client.forEachJob(
      {.jobs = jobs, .reach = ListScope::History, .wholeArrays = true}, [&](const JobView& job) {
        if (job.array) {
          replaced[job.ref] = findMatches(
              client,
              {.jobs = {job.ref}, .filter = {.states = states}, .reach = ListScope::History},
              WhichMatches::All);
          if (replaced[job.ref].empty()) drop(job, "Its elements are " + elementCounts(*job.array));
        } else if (std::ranges::count(states, job.state) == 0) {
          drop(job, fmt::format("Job is {}", stateName(job.state)));
        }
      });
  for (const JobRef& job : std::exchange(jobs, {})) {
    if (const auto found = replaced.find(job); found != replaced.end()) {
      jobs.insert(jobs.end(), found->second.begin(), found->second.end());
    } else {
      jobs.push_back(job);
    }
  }
  return any;
}

int runBrequeue(const Arguments& arguments) {
  Session session;
  const std::vector<JobState> states = statesOf(arguments);
  std::vector<JobRef> jobs = selectJobs(session, arguments, states, Arrays::ByElement);
  bool dropped = false;
  if (!namesJobs(arguments)) {
    std::erase_if(jobs, [](const JobRef& job) { return !job.origin.empty(); });
  } else if (choosesStates(arguments)) {
    dropped = keepToStates(session.client, jobs, states);
  }
  if (dropped && jobs.empty()) return kFailed;
  const Action action = arguments.has("H") ? Action::RequeueHeld : Action::Requeue;
  const int exitCode = giveOrder(session, jobs, {action, "requeued"});
  return dropped ? kFailed : exitCode;
}

}  // namespace

constexpr LsfCommand kBrequeue{.name = "brequeue",
                               .summary = "Run jobs again, under the same id",
                               .help = R"(Usage: brequeue [options] [id | "id[indexes]" ... | 0]

A job that runs is killed first. One that has ended can be requeued within CLEAN_PERIOD.
The id 0 means all your jobs that match, and an array's id its elements; without -a, -d or -e,
those that run or are suspended.
  -r                   only jobs that run or are suspended
  -d                   only jobs that are DONE
  -e                   only jobs that are EXIT
  -a                   jobs in any of these states
  -H                   hold them until bresume
  -J name              jobs of this name; * matches any text, and name[1-5] those elements
  -g /group            jobs in this job group, but not in those below it
  -u user|group|all    whose jobs

Example: brequeue -e 0
)",
                               .options = {.supported = "a d e r H J= g: u=", .refused = "p"},
                               .run = runBrequeue};

}  // namespace ferry
