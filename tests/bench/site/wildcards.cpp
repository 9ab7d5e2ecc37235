// Many jobs that each wait for many others.
#include <csignal>

#include "schema/bounds.h"
#include "tests/bench/site/acting_as.h"
#include "tests/bench/site/measurements.h"

namespace ferry::bench {
namespace {

void submitMapsAndReducers(const Cluster& cluster, std::size_t each) {
  std::vector<client::Submission> jobs;
  for (std::size_t i = 0; i < each; ++i)
    jobs.push_back({.options = {"-H", "-J", fmt::format("map{}", i)}, .command = "true"});
  for (std::size_t i = 0; i < each; ++i) {
    jobs.push_back(
        {.options = {"-J", fmt::format("reduce{}", i), "-w", "done(map*)"}, .command = "true"});
  }
  const ActingAs acting(kShortJobsUid);
  client::Gateway gateway = connectTo(cluster);
  submitAll(gateway, jobs);
}

}  // namespace

void measureWildcards(const Plan& plan, const Steps& steps, Scores& scores) {
  const std::size_t each = plan.scaled(10'000, 20);
  Pair pair({}, [&](Pair& made) {
    requireAccounts(made.machine);
    startCapped(plan, made.east);
  });
  const auto measureMemory = [&](std::string_view what) {
    if (unfinishedJobsOf(pair.east) != 2 * each + 1) throw std::runtime_error("jobs are missing");
    scores.under(what, memoryOf(pair.east.pid(), "VmHWM:") / bounds::kMiB, 100);
  };
  steps.run("wildcard", pair.east, pair.west, [&] {
    Bystander bystander({&pair.east});
    const double wait =
        bystander.longestWaitDuring([&] { submitMapsAndReducers(pair.east, each); });
    measureMemory(fmt::format("{0} jobs that each wait on a wildcard over {0}, in MiB", each));
    scores.under("Another user's longest wait while they are submitted, in ms", wait,
                 Bystander::kLongestWaitMillis);
    pair.east.stop(SIGKILL);
    startCapped(plan, pair.east);
    measureMemory("Their memory after a restart, in MiB");
  });
}

}  // namespace ferry::bench
