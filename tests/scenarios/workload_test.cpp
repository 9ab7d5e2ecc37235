// Whole workloads on the simulator. The second test prints the table of docs/admin/policies.md.
#include "tests/simulation/workload.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace ferry::sim {
namespace {

using std::chrono::minutes;

// Small jobs keep five of eight slots busy for an hour, and never all end together.
Workload streamWithAWideJob(const std::string& origin) {
  Workload workload{.slots = {{"east", 8}}};
  if (origin != "east") workload.slots[origin] = 0;
  for (Seconds at{}; at < minutes(60); at += Seconds(20))
    workload.jobs.push_back({at, origin, 1, Seconds(100), minutes(2)});
  workload.jobs.insert(workload.jobs.begin() + 10,
                       {Seconds(190), origin, 8, Seconds(50), minutes(1)});
  return workload;
}

TEST(Workloads, AWideJobThatStarvesStartsByItsPlannedTimeOnceThePlannerIsOn) {
  for (const char* origin : {"east", "west"}) {
    const Workload workload = streamWithAWideJob(origin);
    EXPECT_GT(playOnFerry(workload, {.forwards = true}).starts.at(10), minutes(60)) << origin;
    const Played planned = playOnFerry(workload, {.forwards = true, .plans = true}, {10});
    EXPECT_LE(planned.starts.at(10), planned.firstPlans.at(10)) << origin;
    // The last small job before it came at 180 s, with two minutes to run at most.
    EXPECT_LE(planned.firstPlans.at(10), Seconds(306)) << origin;
  }
}

// A job a millisecond comes and goes at one cluster, and each is news to all 31 others.
TEST(Workloads, SummariesAreCoalescedUnderLoad) {
  Workload workload = wideWorkload(32, {}, 1);
  workload.slots["c0"] = 2000;
  for (Millis at{}; at <= Seconds(1); ++at)
    workload.jobs.push_back({at, "c0", 1, Seconds(1), minutes(1)});
  const Traffic traffic = playOnFerry(workload, {.forwards = true}).traffic;
  EXPECT_GT(traffic.summaries, 31U * 10);
  EXPECT_LT(traffic.summaries, 31U * 20);
}

TEST(Workloads, FerrysPlacementBeatsBlindForwardingAndNone) {
  const Workload workload = unevenWorkload(1);
  const auto report = [&](std::string_view name, const Starts& starts) {
    const Figures figures = figuresOf(workload, starts);
    fmt::print("| {} | {} s | {} s | {:.1f}% |\n", name, figures.meanWait.count(),
               figures.worstWait.count(), 100 * figures.utilisation);
    return figures;
  };
  fmt::print("{} jobs\n| Placement | Mean wait | Worst wait | Utilisation |\n",
             workload.jobs.size());
  const Figures none = report("No forwarding", playOnFerry(workload, {}).starts);
  const Figures blind = report("Blind forwarding", playBlindly(workload, true));
  const Figures ferry = report("Ferry", playOnFerry(workload, {.forwards = true}).starts);
  const Figures planned =
      report("Ferry with the planner", playOnFerry(workload, {true, true}).starts);
  EXPECT_LT(blind.meanWait, none.meanWait);
  EXPECT_LT(ferry.meanWait, blind.meanWait);
  EXPECT_LT(planned.worstWait, ferry.worstWait);
  // Where both do the same thing, the model agrees with the real cores.
  const Figures modelled = figuresOf(workload, playBlindly(workload, false));
  EXPECT_NEAR(modelled.utilisation, none.utilisation, 0.01);
  EXPECT_NEAR(
      static_cast<double>(modelled.meanWait.count()) / static_cast<double>(none.meanWait.count()),
      1, 0.05);
}

}  // namespace
}  // namespace ferry::sim
