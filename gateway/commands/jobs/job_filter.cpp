#include "gateway/commands/jobs/job_filter.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "gateway/commands/operands.h"
#include "gateway/commands/site/host_reports.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

// bsub keeps these options of the same names without using them.
constexpr auto kFilteredHints = std::to_array<std::string_view>({"Jd", "Lp", "sla"});

bool reservesAll(const JobClass& jobClass, std::string_view resources) {
  while (!resources.empty()) {
    const std::string_view name = syntax::trim(syntax::takeUntil(resources, ','));
    const auto isNamed = [&](const Usage& usage) { return *usage.resource == name; };
    if (std::ranges::none_of(jobClass.requirement.usage, isNamed)) return false;
  }
  return true;
}

}  // namespace

ListingFilter::ListingFilter(const syntax::Arguments& arguments, std::string here, Client& client)
    : arguments_(arguments),
      here_(std::move(here)),
      places_(syntax::splitWords(arguments.value("m"))),
      grouped_(client, here_, places_),
      submitted_(intervalOf(arguments, "S")),
      started_(intervalOf(arguments, "D")),
      ended_(intervalOf(arguments, "C")) {}

void ListingFilter::prepare(ListJobs& request) const {
  for (const std::string_view hint : kFilteredHints) request.withDetails |= arguments_.has(hint);
  request.withVerdicts |= arguments_.has("plan") || arguments_.has("pe") || arguments_.has("pi");
}

bool ListingFilter::passes(const JobView& job) {
  if (arguments_.options.empty()) return true;
  const auto isPlanned = [](const Verdict& verdict) { return verdict.plannedStart != WallTime(); };
  if (arguments_.has("plan") && std::ranges::none_of(job.verdicts, isPlanned)) return false;
  if (arguments_.has("pe") != arguments_.has("pi") && isEligible(job) != arguments_.has("pe"))
    return false;
  bool isThere = grouped_.wereNamed() ? grouped_.ran(job, here_) : places_.empty();
  for (const std::string& place : places_) {
    if (!isAt(job, place)) continue;
    isThere = true;
    placesSeen_.insert(place);
  }
  return isThere && passesRequests(job) && passesTimes(job);
}

bool ListingFilter::passesRequests(const JobView& job) const {
  const JobClass& jobClass = *job.spec.jobClass;
  return std::ranges::all_of(arguments_.options, [&](const syntax::Option& option) {
    const auto& [name, value] = option;
    if (name == "app") return jobClass.application == value;
    if (name == "G") return jobClass.userGroup == value;
    if (name == "U")
      return jobClass.reservation == value || jobClass.reservation == value + '@' + here_;
    if (name == "rusage") return reservesAll(jobClass, value);
    if (std::ranges::count(kFilteredHints, name) == 0) return true;
    const std::string hint = hintOf(job, name);
    return !hint.empty() && syntax::matchesPattern(value, hint);
  });
}

bool ListingFilter::passesTimes(const JobView& job) const {
  const RunStart* start = startOf(job);
  return (!submitted_ || submitted_->contains(job.spec.submitted)) &&
         (!started_ || (start != nullptr && started_->contains(start->time))) &&
         (!ended_ || (job.result && ended_->contains(job.result->time)));
}

// A cluster's name also selects the jobs that wait there. Portals pass it with every query, and
// take a job that is not listed to have ended.
bool ListingFilter::isAt(const JobView& job, const std::string& place) const {
  const std::string away = forwardCluster(job);
  return syntax::upperCase(place) == syntax::upperCase(away.empty() ? here_ : away) ||
         ranOn(job, place, here_);
}

void ListingFilter::checkNames(Client& client, bool anyPassed) const {
  std::vector<std::string> unseen = places_;
  std::erase_if(unseen, [&](const std::string& place) { return placesSeen_.contains(place); });
  if (!unseen.empty()) selectHosts(client.hosts(), unseen);
  if (anyPassed) return;
  if (arguments_.has("q")) named(client.queues().queues, {arguments_.value("q")}, "No such queue");
  if (arguments_.has("app")) {
    named(client.describe<ApplicationList>(Topic::Applications).applications,
          {arguments_.value("app")}, "No such application profile");
  }
}

}  // namespace ferry
