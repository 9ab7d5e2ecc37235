#include "gateway/commands/jobs/job_control.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/commands/jobs/job_matches.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

int reportInBulk(const std::vector<ControlOutcome>& outcomes) {
  const bool any = std::ranges::count(outcomes, ControlOutcome::Accepted) > 0;
  printError(any ? "The requested operation is in progress." : refusalText(outcomes.front()));
  return any ? 0 : kFailed;
}

}  // namespace

std::vector<ControlOutcome> sendOrder(Client& client, std::vector<JobRef> jobs,
                                      const JobOrder& order) {
  // A long list takes several requests. If the earliest jobs went first, their slots would start
  // waiting jobs that a later request is about to kill or stop, so the list is sent in reverse.
  const bool lastFirst = jobs.size() > bounds::kJobsPerRequest && order.action != Action::Resume;
  if (lastFirst) std::ranges::reverse(jobs);
  std::vector<ControlOutcome> outcomes = client.control(jobs, order.action, order.signal);
  if (lastFirst) std::ranges::reverse(outcomes);
  // In LSF it is no failure to resume a job that is not suspended, and scripts rely on that.
  std::ranges::replace(outcomes, ControlOutcome::NotSuspended, ControlOutcome::Accepted);
  return outcomes;
}

bool namesJobs(const syntax::Arguments& arguments) {
  return !arguments.operands.empty() && arguments.operands.front() != "0";
}

std::vector<JobRef> selectJobs(Session& session, const syntax::Arguments& arguments,
                               std::vector<JobState> states, Arrays arrays) {
  std::vector<std::string> ids = arguments.operands;
  const bool all = std::erase(ids, "0") > 0;
  if (all && !ids.empty()) throw syntax::Error("Job ID 0 cannot be used with other job IDs");
  if (!ids.empty()) return session.resolve(ids);
  if (!all && !arguments.has("J") && !arguments.has("q") && !arguments.has("u") &&
      !arguments.has("g")) {
    throw syntax::Error("Job ID or one of -J, -g, -q and -u must be specified");
  }
  ListJobs request{.filter = filterFrom(arguments), .wholeArrays = arrays == Arrays::Whole};
  for (const JobState state : states) {
    if (state == JobState::Done || state == JobState::Exited) request.reach = ListScope::Recent;
  }
  request.filter.states = std::move(states);
  return findMatches(session.client, request,
                     all || arguments.has("J") ? WhichMatches::All : WhichMatches::Latest);
}

int giveOrder(Session& session, const std::vector<JobRef>& jobs, const JobOrder& order,
              bool inBulk) {
  if (jobs.empty()) {
    printError(refusalText(ControlOutcome::NotFound));
    return kFailed;
  }
  const auto outcomes = sendOrder(session.client, jobs, order);
  if (inBulk) return reportInBulk(outcomes);
  int exitCode = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (outcomes[i] == ControlOutcome::Accepted) {
      print(fmt::format("Job <{}> is being {}\n", toString(jobs[i]), order.participle));
    } else {
      printError(fmt::format("Job <{}>: {}", toString(jobs[i]), refusalText(outcomes[i])));
      exitCode = kFailed;
    }
  }
  return exitCode;
}

}  // namespace ferry
