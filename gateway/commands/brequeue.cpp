#include <fmt/core.h>

#include <algorithm>

#include "gateway/commands/job_control.h"
#include "gateway/commands/lsf_commands.h"
#include "schema/lsf_words.h"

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
    states = {JobState::Running, JobState::Suspended, JobState::Unknown};
  }
  if (all || arguments.has("d")) states.push_back(JobState::Done);
  if (all || arguments.has("e")) states.push_back(JobState::Exited);
  return states;
}

// Complains of each job that is in another state, and returns whether there was any.
bool dropOtherStates(Client& client, std::vector<JobRef>& jobs,
                     const std::vector<JobState>& states) {
  bool any = false;
  client.forEachJob({.jobs = jobs, .reach = Reach::History}, [&](const JobView& job) {
    if (std::ranges::count(states, job.state) > 0) return;
    complain(fmt::format("Job <{}>: Job is {}, which the options do not select", toString(job.ref),
                         stateName(job.state)));
    std::erase(jobs, job.ref);
    any = true;
  });
  return any;
}

int runBrequeue(const Arguments& arguments) {
  Session session;
  const std::vector<JobState> states = statesOf(arguments);
  std::vector<JobRef> jobs = selectJobs(session, arguments, states);
  bool dropped = false;
  if (!namesJobs(arguments)) {
    std::erase_if(jobs, [](const JobRef& job) { return !job.origin.empty(); });
  } else if (choosesStates(arguments)) {
    dropped = dropOtherStates(session.client, jobs, states);
  }
  if (dropped && jobs.empty()) return kFailed;
  const Action action = arguments.has("H") ? Action::RequeueHeld : Action::Requeue;
  const int exitCode = giveOrder(session, jobs, {action, "requeued"});
  return dropped ? kFailed : exitCode;
}

}  // namespace

constexpr LsfCommand kBrequeue{.name = "brequeue",
                               .summary = "Run jobs again, under the same id",
                               .help = R"(Usage: brequeue [options] [id ... | 0]

A job that runs is killed first. One that has ended can be requeued within CLEAN_PERIOD.
The id 0 means all your jobs that match; without -a, -d or -e, those that run or are suspended.
  -r                   only jobs that run or are suspended
  -d                   only jobs that are DONE
  -e                   only jobs that are EXIT
  -a                   jobs in any of these states
  -H                   hold them until bresume
  -J name              jobs of this name; * matches any text
  -u user|group|all    whose jobs

Example: brequeue -e 0
)",
                               .options = {.supported = "a d e r H J= u=", .refused = "p"},
                               .run = runBrequeue};

}  // namespace ferry
