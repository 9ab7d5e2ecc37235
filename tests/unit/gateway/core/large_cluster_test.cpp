// What a peer is told of a cluster whose many nodes all differ, and what it makes of that.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "gateway/core/peers/summaries.h"
#include "gateway/policy/hosts/host_pages.h"
#include "gateway/policy/hosts/misfit.h"
#include "gateway/policy/hosts/rounding.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr std::uint64_t kGiB = 1024 * bounds::kMiB;
constexpr std::uint32_t kLargeClustersQueues = 20;

// Node 0 alone has 4 TB, all of it free, and is in every partition. Node 1 has two models of GPU.
BackendCapacity unlikeCluster(std::uint32_t nodes, std::uint32_t seed = 1) {
  std::mt19937 random(seed);
  const auto upTo = [&](std::uint32_t most) {
    return static_cast<std::uint32_t>(random() % (most + 1));
  };
  BackendCapacity capacity{
      .abilities = {"rusage[mem]", "rusage[mem/host]", "-gpu", "-m", "span[hosts=1]"}};
  for (std::uint32_t i = 0; i < kLargeClustersQueues; ++i)
    capacity.queues.push_back({.name = fmt::format("p{}", i)});
  for (std::uint32_t i = 0; i < nodes; ++i) {
    HostClass node{.hosts = 1,
                   .slots = 32U << i % 3,
                   .freeSlots = i < 2 ? 1 : upTo(31),
                   .memoryBytes = (i == 0 ? 4096 : 128 + 128 * (i % 4)) * kGiB,
                   .freeMemoryBytes = i == 0 ? 4096 * kGiB : upTo(128 * 1024) * bounds::kMiB,
                   .names = fmt::format("r{}n{}x", i * 7919 % 1000, i)};
    if (i == 1) {
      node.gpus = node.freeGpus = 10;
      node.mixedGpus = {{"a100", 3, 3}, {"1g.10gb", 7, 7}};
    }
    capacity.hosts.push_back(node);
    for (std::uint32_t queue = 0; queue < kLargeClustersQueues; ++queue) {
      if (i < 2 || (i + queue) % 7 == 0) capacity.queues[queue].hosts.push_back(node);
    }
  }
  return capacity;
}

JobClass jobWithMemory(std::uint64_t mebibytes) {
  return {.tasks = 1,
          .requirement = {
              .usage = {{"mem", static_cast<std::int64_t>(mebibytes) * kThousand, Per::Host}}}};
}

class LargeCluster : public testing::Test {
 protected:
  static std::shared_ptr<const Config> receivingConfig() {
    Config config{.cluster = "west"};
    config.adapter.queuesJobs = true;
    for (std::uint32_t i = 0; i < kLargeClustersQueues; ++i) {
      QueueConfig& queue = config.queues.emplace_back();
      queue.name = queue.backendQueue = fmt::format("p{}", i);
      queue.receiveFrom.all = true;
    }
    return std::make_shared<const Config>(std::move(config));
  }

  Summary summaryOf(BackendCapacity capacity, std::uint16_t revision = kRevision) {
    tables.capacity.local.update(std::move(capacity), "west");
    return summaryFor(context, tables, "east", revision, 0);
  }

  void fetchHostList() {
    const LocalCapacity& local = tables.capacity.local;
    std::vector<HostKind> kinds;
    for (const HostPage& page : hostPagesOf(local.backend(), local.sizes())) {
      EXPECT_LE(encode(Frame{.body = page}).size(), 24 * bounds::kKiB);
      kinds.insert(kinds.end(), page.kinds.begin(), page.kinds.end());
    }
    west.updateHosts(std::move(kinds), local.sizes());
  }

  Rules rules{.config = receivingConfig()};
  Context context{rules, "host", "", [] { return 1; }, {}};
  SchedulingTables tables{context};
  PeerCapacity west;
};

TEST_F(LargeCluster, HasASummaryOfAtMost64KiBWhateverItsSize) {
  for (const std::uint32_t nodes : {10U, 30U, 100U, 1000U, 10'000U, 30'000U})
    EXPECT_LE(encode(Frame{.body = summaryOf(unlikeCluster(nodes))}).size(), 64 * bounds::kKiB);
}

TEST_F(LargeCluster, RefusesNoJobUntilItsHostListHasComeAndThenOnlyThoseThatFitNoNode) {
  west.update(summaryOf(unlikeCluster(2000)), "west");
  ASSERT_TRUE(west.lacksHosts());
  EXPECT_TRUE(fitsEver(west.room("p3").value(), jobWithMemory(5000 * 1024)));

  fetchHostList();
  EXPECT_FALSE(west.lacksHosts());
  EXPECT_EQ(totalsOf(west.hosts()).hosts, 2000U);
  EXPECT_TRUE(fitsEver(west.room("p3").value(), jobWithMemory(4096 * 1024)));
  EXPECT_FALSE(fitsEver(west.room("p3").value(), jobWithMemory(4096 * 1024 + 1)));
}

TEST_F(LargeCluster, NeedsANewHostListWhenANodeChangesButNotWhenItsLoadDoes) {
  west.update(summaryOf(unlikeCluster(2000)), "west");
  fetchHostList();
  west.update(summaryOf(unlikeCluster(2000, 2)), "west");
  EXPECT_FALSE(west.lacksHosts());
  west.update(summaryOf(unlikeCluster(2001)), "west");
  EXPECT_TRUE(west.lacksHosts());
  fetchHostList();
  BackendCapacity renamed = unlikeCluster(2001);
  renamed.hosts.back().names = "new";
  west.update(summaryOf(renamed), "west");
  EXPECT_TRUE(west.lacksHosts());
}

TEST_F(LargeCluster, RefusesAJobThatIsWiderThanItsPartitionAllowsOnANode) {
  BackendCapacity capacity = unlikeCluster(2000);
  for (HostClass& node : capacity.queues.at(3).hosts) node.slots = 32;
  west.update(summaryOf(capacity), "west");
  fetchHostList();
  const JobClass wide{.tasks = 48, .requirement = {.span = {SpanKind::OneHost}}};
  EXPECT_FALSE(fitsEver(west.room("p3").value(), wide));
  EXPECT_TRUE(fitsEver(west.room("p4").value(), wide));
}

TEST_F(LargeCluster, WhenIdleHasRoomForEveryJobThatItCouldEverRun) {
  BackendCapacity capacity = unlikeCluster(3000);
  const auto makeIdle = [](std::vector<HostClass>& nodes) {
    for (HostClass& node : nodes) {
      node.slots = node.freeSlots =
          32 + static_cast<std::uint32_t>(std::hash<std::string>()(node.names) % 90);
      node.freeMemoryBytes = node.memoryBytes;
    }
  };
  makeIdle(capacity.hosts);
  for (BackendQueue& queue : capacity.queues) makeIdle(queue.hosts);
  west.update(summaryOf(capacity), "west");
  fetchHostList();
  const Room room = west.room("p3").value();
  for (std::uint32_t tile = 100; tile <= 121; ++tile) {
    const JobClass job{.tasks = 20 * tile, .requirement = {.span = {SpanKind::Tile, tile}}};
    EXPECT_EQ(fitsNow(room, job), !layOut(room.hosts, job, HostCondition::Ever).empty()) << tile;
  }
}

TEST_F(LargeCluster, OffersItsOneLargeNodeToOneJob) {
  west.update(summaryOf(unlikeCluster(5000)), "west");
  const auto job = std::make_shared<const JobClass>(jobWithMemory(4000 * 1024));
  EXPECT_TRUE(fitsNow(west.room("p3").value(), *job));
  west.noteSent({1}, "p3", job, false);
  EXPECT_FALSE(fitsNow(west.room("p3").value(), *job));
}

TEST_F(LargeCluster, OffersEachModelOfANodeThatHasSeveral) {
  west.update(summaryOf(unlikeCluster(5000)), "west");
  const auto fits = [&](const std::string& model, std::uint32_t count = 2) {
    return fitsNow(west.room("p3").value(),
                   {.tasks = 1, .requirement = {.gpu = GpuRequest{count, Per::Host, model}}});
  };
  EXPECT_TRUE(fits("a100"));
  EXPECT_TRUE(fits("1g.10gb"));
  EXPECT_FALSE(fits("a100", 4));
  EXPECT_FALSE(fits("h100"));
}

TEST_F(LargeCluster, TellsTheLastReleaseToUpgradeInAFrameThatItCanTake) {
  const Summary summary = summaryOf(unlikeCluster(10'000), 0);
  EXPECT_THAT(summary.problem, testing::HasSubstr("upgrade this gateway"));
  EXPECT_LE(encode(Frame{.body = summary}).size(), bounds::kPeerFrameBytes);
  for (const std::uint32_t nodes : {3000U, 4000U, 5000U}) {
    EXPECT_LE(encode(Frame{.body = summaryOf(unlikeCluster(nodes), 0)}).size(),
              bounds::kPeerFrameBytes);
  }
}

TEST(RoundedHosts, KeepTheFreeSlotsAndPromiseNoMemoryThatABusyNodeLacks) {
  for (std::uint32_t seed = 1; seed <= 30; ++seed) {
    std::vector<HostClass> nodes = unlikeCluster(60 * seed, seed).hosts;
    nodes.erase(nodes.begin());
    const std::size_t most = 4 + 3 * (seed - 1);
    const std::vector<HostClass> rounded = toClasses(roundHosts({nodes}, most));
    EXPECT_LE(rounded.size(), most);
    EXPECT_EQ(totalsOf(rounded).freeSlots, totalsOf(nodes).freeSlots);
    const auto hostsWith = [](const std::vector<HostClass>& classes, std::uint64_t bytes) {
      std::uint64_t hosts = 0;
      for (const HostClass& alike : classes)
        hosts += alike.freeSlots > 0 && alike.freeMemoryBytes >= bytes ? alike.hosts : 0;
      return hosts;
    };
    for (const HostClass& alike : rounded) {
      EXPECT_LE(hostsWith(rounded, alike.freeMemoryBytes), hostsWith(nodes, alike.freeMemoryBytes))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace ferry
