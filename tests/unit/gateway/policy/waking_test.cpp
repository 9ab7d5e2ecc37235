// Where a job goes when some workers sleep, and what the limits on memory and GPUs count.
#include <gtest/gtest.h>

#include "cluster_adapter/registry/backends.h"
#include "gateway/policy/placement/plans.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

class Waking : public testing::Test {
 protected:
  Waking() {
    Config config{.cluster = "home", .adapter = *findBackend("slurm")};
    QueueConfig queue{.name = "q"};
    for (const char* name : {"busy", "slow", "quick"}) {
      config.peers[name] = {.cluster = name};
      queue.targets.push_back({"q", name});
      offer(name, {});
    }
    config.queues = {queue};
    config.limits = {{.name = "m", .keyword = "MEM", .resource = Resource::Memory, .max = 1000},
                     {.name = "g", .keyword = "GPU", .resource = Resource::Gpus, .max = 4}};
    rules.config = std::make_shared<const Config>(config);
    capacity.local.update({.hosts = {{.hosts = 1, .slots = 4}}}, "home");
  }

  // Beside a host that is full.
  void offer(const std::string& name, std::vector<HostClass> hosts, std::uint64_t waiting = 0) {
    hosts.push_back({.hosts = 1, .slots = 4});
    capacity.peers[name].usable = true;
    capacity.peers[name].update({.queues = {{.queue = "q",
                                             .hosts = hosts,
                                             .hasBacklog = true,
                                             .backlogJobs = 50,
                                             .backlogTasks = 999,
                                             .waitingTasks = waiting}},
                                 .revision = kRevision},
                                name);
  }

  static HostClass sleepers(int bootSeconds) {
    return {.hosts = 1, .slots = 2, .state = HostState::Asleep, .bootTime = Seconds(bootSeconds)};
  }

  std::string place() {
    const auto jobClass = std::make_shared<const JobClass>(JobClass{.queue = "q", .tasks = 1});
    const std::vector<Route> routes =
        routesFor({rules, limits, capacity, refusals, plans}, *jobClass);
    const Route& route = *choose(routes);
    std::string cluster(route.cluster);
    if (!route.local) capacity.peers[cluster].noteSent({1}, "q", jobClass, route.mayWait);
    return cluster;
  }

  Rules rules;
  LimitTable limits{rules};
  Capacity capacity;
  Refusals refusals;
  Now now;
  Plans plans{rules, capacity, now};
};

TEST_F(Waking, AnAwakeWorkerComesFirstThenTheQuickestToBootAndNoneIsAskedForMoreThanItHas) {
  offer("busy", {{.hosts = 1, .slots = 4, .freeSlots = 1}});
  offer("slow", {sleepers(300)}, 1);
  offer("quick", {sleepers(60)});
  for (const char* cluster : {"busy", "quick", "quick", "slow", "home"})
    EXPECT_EQ(place(), cluster);
}

TEST_F(Waking, MemoryAndGpuLimitsCountOnlyWhatJobsAskFor) {
  const JobClass memory{.tasks = 3,
                        .requirement = {.usage = {{"mem", 200 * kThousand, Per::Task}}}};
  const JobClass gpus{
      .tasks = 4, .requirement = {.span = {SpanKind::Tile, 2}, .gpu = GpuRequest{2, Per::Host}}};
  const JobClass plain{.tasks = 100};
  for (const JobClass* jobClass : {&memory, &gpus}) {
    EXPECT_FALSE(limits.check({Stage::Running, jobClass}));
    limits.count({Stage::Running, jobClass}, Sign::Add);
  }
  EXPECT_EQ(wordsOf(describe(limits.check({Stage::Running, &memory}).value())).detail,
            "600 of 1000 MB in use, and the job needs 600");
  EXPECT_EQ(wordsOf(describe(limits.check({Stage::Running, &gpus}).value())).detail,
            "4 of 4 GPUs in use, and the job needs 4");
  EXPECT_FALSE(limits.check({Stage::Running, &plain}));
}

TEST(Outlooks, AGapMustBeLongEnoughAndHaveEveryResource) {
  const auto at = [](int seconds) { return WallTime(Seconds(seconds)); };
  const std::vector<HostClass> hosts{{.hosts = 1, .slots = 4, .gpus = 1}};
  const std::vector<ResourceHold> holds{
      {{}, at(100), 3}, {at(150), at(200), 2}, {{}, at(300), 1, 0, 1}};
  const Forecast forecast(hosts, holds, at(10));
  EXPECT_EQ(forecast.firstGap({at(10), at(60), 3}), at(100));
  EXPECT_EQ(forecast.firstGap({at(10), at(61), 3}), at(200));
  EXPECT_EQ(forecast.firstGap({at(10), at(20), 1, 0, 1}), at(300));
  EXPECT_EQ(forecast.firstGap({at(10), {}, 1}), at(100));
  EXPECT_EQ(forecast.firstGap({at(10), at(20), 5}), std::nullopt);
}

}  // namespace
}  // namespace ferry
