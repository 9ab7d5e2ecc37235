// What it costs to describe the nodes, and to place jobs on them.
#include <algorithm>
#include <thread>

#include "schema/bounds.h"
#include "tests/bench/site/acting_as.h"
#include "tests/bench/site/measurements.h"

namespace ferry::bench {
namespace {

// The processor time that each gateway has used since this was made.
class ProcessorUse {
 public:
  explicit ProcessorUse(const Site& site) : site_(site) {}

  [[nodiscard]] double originsMillisFor(std::size_t jobs) const {
    return 1000 * (cpuSecondsOf(site_.east.pid()) - east_) / static_cast<double>(jobs);
  }
  [[nodiscard]] double executorsMillisFor(std::size_t jobs) const {
    return 1000 * (cpuSecondsOf(site_.west.pid()) - west_) / static_cast<double>(jobs);
  }

 private:
  const Site& site_;
  double east_ = cpuSecondsOf(site_.east.pid());
  double west_ = cpuSecondsOf(site_.west.pid());
};

}  // namespace

// Draining a cluster and resuming it each change its summary, and east shows when that has arrived.
void measureSummary(Site& site, Scores& scores) {
  scores.show("KiB that west has sent since the link came up",
              trafficFrom(site.west).bytes / bounds::kKiB);
  Samples sizes;
  for (std::size_t i = 0; i < site.plan.size(10, 2); ++i) {
    const bool drains = i % 2 == 0;
    const double before = trafficFrom(site.west).bytes;
    site.west.output(drains ? "ferry drain" : "ferry resume");
    demo::awaitThat("east has the summary",
                    [&] { return statusOf(site.east).at(1).drainedThere == drains; });
    sizes.push_back((trafficFrom(site.west).bytes - before) / bounds::kKiB);
  }
  if (std::ranges::min(sizes) <= 0) throw std::runtime_error("the link did not stay up");
  scores.under(fmt::format("A summary of {} nodes and 20 queues, in KiB", site.size.nodes),
               median(sizes), 64);
}

void measurePlacement(Site& site, Scores& scores) {
  Dice dice(site.plan.seed);
  std::vector<client::Submission> jobs(site.plan.scaled(1000, 4));
  std::ranges::generate(jobs, [&] { return serialJob(dice); });
  client::Gateway gateway = connectTo(site.east);
  site.east.output("badmin qinact normal");
  std::vector<std::string> ids;
  {
    const ActingAs acting(kShortJobsUid);
    ids = submitAll(gateway, jobs);
  }
  const double wait = site.bystander->longestWaitDuring([&] {
    const ProcessorUse used(site);
    site.east.output("badmin qact normal");
    demo::awaitThat("west has the jobs",
                    [&] { return statusOf(site.west).at(1).jobsReceived >= jobs.size(); });
    const double origins = used.originsMillisFor(jobs.size());
    const double executors = used.executorsMillisFor(jobs.size());
    scores.under(fmt::format("Processor time to place a job with memory, at {} nodes, in ms",
                             site.size.nodes),
                 origins, 1);
    scores.under("The same at the gateway that takes it in", executors, 1);
    site.settle();
    scores.show("The same until Slurm has it, with the polls",
                used.executorsMillisFor(jobs.size()));
  });
  scores.under("Another user's longest wait meanwhile, in ms", wait, Bystander::kLongestWaitMillis);
  gateway.control(ids, client::Action::Kill);
  demo::awaitThat("they have left Slurm", [&] { return site.slurm.counts().unfinished == 0; });
  site.settle();
}

ShortJobCosts measureShortJobs(Site& site, Scores& scores) {
  site.runShortJob();
  // The store goes on compacting for a while after the submissions, which is no short job's cost.
  demo::awaitThat("east is at rest", [&] {
    const ProcessorUse used(site);
    std::this_thread::sleep_for(Millis(500));
    return used.originsMillisFor(1) < 50;
  });
  const ProcessorUse used(site);
  Samples millis;
  while (millis.size() < site.plan.size(200, 2))
    millis.push_back(1000 * secondsOf([&] { site.runShortJob(); }));
  const ShortJobCosts costs{used.originsMillisFor(millis.size()),
                            used.executorsMillisFor(millis.size()), median(millis)};
  const std::string job = fmt::format("A short job beside {} jobs", site.backlog.jobs());
  scores.show(job + ": processor time at east, in ms", costs.originsProcessor);
  scores.show(job + ": processor time at west, in ms", costs.executorsProcessor);
  scores.show(job + ": from submission to end, in ms", costs.untilEnd);
  return costs;
}

void compareShortJobs(const ShortJobCosts& few, const ShortJobCosts& many, Scores& scores) {
  scores.under("A short job beside 100 times the jobs: times the processor time at east",
               many.originsProcessor / few.originsProcessor, 2);
  scores.under("Times the processor time at west", many.executorsProcessor / few.executorsProcessor,
               2);
  scores.under("Times as long from submission to end", many.untilEnd / few.untilEnd, 2);
}

}  // namespace ferry::bench
