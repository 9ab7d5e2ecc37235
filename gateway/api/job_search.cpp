#include "gateway/api/job_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/api/parameters.h"
#include "gateway/reports/job_facts.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"

namespace ferry::api {
namespace {

constexpr std::size_t kUsualPageSize = 50;
constexpr Seconds kLongestSearch{1};

JobState stateNamed(std::string_view name) {
  constexpr std::array kStates{JobState::Pending,   JobState::Held,    JobState::Running,
                               JobState::Suspended, JobState::Unknown, JobState::SystemSuspended,
                               JobState::Done,      JobState::Exited};
  const auto* state = std::ranges::find(kStates, syntax::upperCase(syntax::trim(name)), stateName);
  if (state != kStates.end()) return *state;
  throw Refusal(
      Status::BadRequest,
      fmt::format("{}: No such state; give PEND, PSUSP, RUN, USUSP, SSUSP, UNKWN, DONE or EXIT",
                  syntax::excerpt(name)));
}

JobFilter filterOf(const Parameters& given) {
  const std::string user = given.text("user");
  JobFilter filter{.users = {user.empty() ? "all" : user},
                   .queue = given.text("queue"),
                   .project = given.text("project"),
                   .jobGroup = given.text("group"),
                   .nameInAnyCase = true,
                   .byElementStates = true};
  const std::string states = given.text("state");
  for (std::string_view rest = states; !rest.empty();)
    filter.states.push_back(stateNamed(syntax::takeUntil(rest, ',')));
  return filter;
}

ListJobs queryOf(const Parameters& given) {
  ListJobs query{.filter = filterOf(given), .withCauses = true};
  query.reach = given.flag("history") ? ListScope::History : ListScope::Recent;
  query.after = given.job("after").value_or(JobRef());
  query.elementsOf = given.job("array").value_or(JobRef());
  query.wholeArrays = !query.elementsOf.id;
  const std::vector<JobState>& states = query.filter.states;
  const auto isOver = [](JobState state) {
    return state == JobState::Done || state == JobState::Exited;
  };
  if (query.elementsOf.id) query.reach = ListScope::History;
  if (!states.empty() && std::ranges::none_of(states, isOver)) query.reach = ListScope::Unfinished;
  if (const std::optional<JobRef> job = given.job("id")) {
    query.jobs = {*job};
    query.reach = ListScope::History;
  }
  return query;
}

// Looks for a part of a name. An array's name is shown with its indexes, which the gateway does not
// match, so it is asked only for the text before a bracket.
class NameSearch {
 public:
  NameSearch(const Ask& ask, const ListJobs& query, std::string_view text)
      : ask_(ask), query_(query), text_(syntax::lowerCase(text)) {
    if (text.empty()) return;
    const std::size_t bracket = query.wholeArrays ? text.rfind('[') : std::string_view::npos;
    query_.filter.name = fmt::format("*{}*", text.substr(0, bracket));
    if (bracket != std::string_view::npos) indexes_ = text_.substr(bracket);
  }

  JobPage pageAfter(const JobRef& after) {
    query_.after = after;
    auto page = askFor<JobPage>(ask_, query_);
    if (indexes_.empty()) return page;
    std::vector<JobView> found;
    for (JobView& job : page.jobs) {
      if (syntax::lowerCase(jobName(job)).find(indexes_) != std::string::npos) {
        found.push_back(std::move(job));
      } else if (std::optional<JobView> element = elementMeant(job);
                 element && element->ref > after) {
        found.push_back(std::move(*element));
      }
    }
    page.jobs = std::move(found);
    return page;
  }

 private:
  // The element that a text such as `sweep[3]` names.
  [[nodiscard]] std::optional<JobView> elementMeant(const JobView& array) const {
    if (!array.array || !indexes_.ends_with(']')) return std::nullopt;
    const auto index = static_cast<std::uint32_t>(
        syntax::parseNumber(indexes_.substr(1, indexes_.size() - 2), bounds::kArrayIndex)
            .value_or(0));
    if (!placeOf(array.array->indexes, index)) return std::nullopt;
    ListJobs query = query_;
    query.jobs = {{array.ref.origin, array.ref.id, index}};
    query.filter.name = '*' + text_;
    query.reach = ListScope::History;
    auto page = askFor<JobPage>(ask_, std::move(query));
    return page.jobs.empty() ? std::nullopt : std::optional(std::move(page.jobs.front()));
  }

  const Ask& ask_;
  ListJobs query_;
  std::string text_;
  std::string indexes_;  // From the bracket on.
};

std::vector<JobView> jobWithId(const Ask& ask, ListJobs query, std::string_view text) {
  try {
    query.jobs = {syntax::parseJobRef(text)};
  } catch (const syntax::Error&) {
    return {};
  }
  query.reach = ListScope::History;
  return askFor<JobPage>(ask, std::move(query)).jobs;
}

// Puts the job where it belongs, if that is on this page and it is not there yet.
void mergeInto(JobPage& page, const JobRef& after, JobView job) {
  const auto place = std::ranges::lower_bound(page.jobs, job.ref, {}, &JobView::ref);
  const bool belongs = job.ref > after && (!page.next || job.ref <= *page.next);
  if (belongs && (place == page.jobs.end() || place->ref != job.ref))
    page.jobs.insert(place, std::move(job));
}

}  // namespace

JobPage searchJobs(const Ask& ask, const ApiCall& call) {
  const Parameters given(call.query, {"id", "name", "search", "user", "queue", "project", "group",
                                      "state", "array", "history", "after", "limit"});
  const std::string search = given.text("search");
  if (!search.empty() && !given.text("name").empty())
    throw Refusal(Status::BadRequest, "Give either name or search");
  const std::size_t size =
      given.number("limit", 1, bounds::kJobsPerRequest).value_or(kUsualPageSize);
  ListJobs query = queryOf(given);
  query.withDetails = !call.user.empty();

  NameSearch names(ask, query, search.empty() ? given.text("name") : search);
  const SteadyTime deadline = steadyNow() + kLongestSearch;
  JobPage found = names.pageAfter(query.after);
  while (found.next && found.jobs.size() < size && steadyNow() < deadline) {
    JobPage page = names.pageAfter(*found.next);
    std::ranges::move(page.jobs, std::back_inserter(found.jobs));
    found.next = page.next;
  }
  if (query.wholeArrays && query.jobs.empty()) {
    for (JobView& job : jobWithId(ask, query, search))
      mergeInto(found, query.after, std::move(job));
  }
  if (found.jobs.size() > size) {
    found.jobs.resize(size);
    found.next = found.jobs.back().ref;
  }
  return found;
}

}  // namespace ferry::api
