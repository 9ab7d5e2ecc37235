// The order of the site's measurements, and what each needs first.
#include <set>

#include "tests/bench/site/measurements.h"

namespace ferry::bench {
namespace {

class SiteRun {
 public:
  SiteRun(const Plan& plan, const Steps& steps, Scores& scores)
      : site_(plan), steps_(steps), scores_(scores) {}

  void measureAll() {
    part("summary", measureSummary);
    part("place", measurePlacement);
    if (site_.plan.wants("short")) compareBacklogs();
    partAtFullSize("idle", measureIdleCost);
    partAtFullSize("lookups", measureLookups);
    partAtFullSize("requests", measureRequests);
    partAtFullSize("page", measureStatusPage);
    partAtFullSize("restart", measureRestart);
    if (!site_.plan.wants("ended")) return;
    fill("fill", site_.size.jobs);
    step("kill", [&] { measureKillingAll(site_, scores_); });
    part("ended", measureHistory);
  }

 private:
  using Measure = void (*)(Site&, Scores&);

  void step(const std::string& name, const std::function<void()>& work) {
    steps_.run(name, site_.east, site_.west, [&] {
      work();
      site_.checkJobs();
    });
  }

  void fill(const std::string& name, std::size_t jobs) {
    if (site_.backlog.jobs() < jobs) step(name, [&] { measureFilling(site_, jobs, scores_); });
  }

  void part(const std::string& name, Measure measure) {
    if (site_.plan.wants(name)) step(name, [&] { measure(site_, scores_); });
  }

  void partAtFullSize(const std::string& name, Measure measure) {
    if (site_.plan.wants(name)) fill("fill", site_.size.jobs);
    part(name, measure);
  }

  void compareBacklogs() {
    ShortJobCosts few;
    fill("fill-few", site_.size.jobs / 100);
    step("short-few", [&] { few = measureShortJobs(site_, scores_); });
    fill("fill", site_.size.jobs);
    step("short", [&] { compareShortJobs(few, measureShortJobs(site_, scores_), scores_); });
  }

  Site site_;
  const Steps& steps_;
  Scores& scores_;
};

}  // namespace

void measureSite(const Plan& plan, Scores& scores) {
  const Steps steps(plan);
  if (plan.wants("wildcard")) measureWildcards(plan, steps, scores);
  if (plan.parts == std::set<std::string, std::less<>>{"wildcard"}) return;
  const SiteSize size(plan);
  steps.announce(fmt::format("starting a site of {} nodes, and {} users in {} labs", size.nodes,
                             size.users, size.labs));
  SiteRun(plan, steps, scores).measureAll();
  steps.announce("done");
}

}  // namespace ferry::bench
