#include "gateway/web/job_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/reports/job_explanation.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/logic/lsf_words.h"

namespace ferry::web {
namespace {

constexpr std::size_t kJobsShown = 50;
constexpr Seconds kLongestSearch{1};

JobRef jobNamed(std::string_view id) try {
  return syntax::parseJobRef(id);
} catch (const syntax::Error& error) {
  throw Refusal(400, error.what());
}

JobState stateNamed(const std::string& name) {
  constexpr std::array kStates{JobState::Pending,   JobState::Held,    JobState::Running,
                               JobState::Suspended, JobState::Unknown, JobState::SystemSuspended,
                               JobState::Done,      JobState::Exited};
  const auto* state = std::ranges::find(kStates, syntax::upperCase(name), stateName);
  if (state == kStates.end())
    throw Refusal(
        400,
        fmt::format("{}: No such state; give PEND, PSUSP, RUN, USUSP, SSUSP, UNKWN, DONE or EXIT",
                    syntax::excerpt(name)));
  return *state;
}

ListJobs queryOf(const HttpRequest& request) {
  ListJobs query{.filter = {.users = {"all"}}, .reach = ListScope::Recent, .wholeArrays = true};
  for (const auto& [name, value] : request.query) {
    if (value.empty()) continue;
    if (name == "id") {
      query.jobs = {jobNamed(value)};
      query.reach = ListScope::History;
    } else if (name == "after") {
      query.after = jobNamed(value);
    } else if (name == "name") {
      query.filter.name = '*' + value + '*';
    } else if (name == "user") {
      query.filter.users = {value};
    } else if (name == "queue") {
      query.filter.queue = value;
    } else if (name == "state") {
      const JobState state = query.filter.states.emplace_back(stateNamed(value));
      if (state != JobState::Done && state != JobState::Exited) query.reach = ListScope::Unfinished;
    } else {
      throw Refusal(400,
                    fmt::format("{}: No such parameter; give id, name, user, queue, state or after",
                                syntax::excerpt(name)));
    }
  }
  return query;
}

}  // namespace

JobPage searchJobs(const Ask& ask, const HttpRequest& request) {
  ListJobs query = queryOf(request);
  const SteadyTime deadline = steadyNow() + kLongestSearch;
  auto found = askFor<JobPage>(ask, query);
  while (found.next && found.jobs.size() < kJobsShown && steadyNow() < deadline) {
    query.after = *found.next;
    auto page = askFor<JobPage>(ask, query);
    std::ranges::move(page.jobs, std::back_inserter(found.jobs));
    found.next = page.next;
  }
  if (found.jobs.size() > kJobsShown) {
    found.jobs.resize(kJobsShown);
    found.next = found.jobs.back().ref;
  }
  return found;
}

ExplainedJob explainedJob(const Ask& ask, std::string_view id) {
  const JobLookUp lookUp = [&](const ListJobs& query) { return askFor<JobPage>(ask, query).jobs; };
  const std::vector<JobView> jobs = lookUp(queryToExplain({jobNamed(id)}));
  if (jobs.empty()) throw Refusal(404, fmt::format("Job <{}> is not found", syntax::excerpt(id)));
  return {jobs.front(), explainFound(jobs, lookUp, wallNow())};
}

}  // namespace ferry::web
