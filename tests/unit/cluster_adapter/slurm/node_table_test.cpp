// What is made of Slurm's partitions and nodes.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cluster_adapter/slurm/node_table.h"
#include "cluster_adapter/slurm/reservation_words.h"
#include "schema/bounds.h"

namespace ferry::slurm {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class SlurmNodes : public testing::Test {
 protected:
  // The first value of a key counts, so `fields` replace the usual ones.
  void addPartition(const std::string& name, const std::string& fields = "") {
    partitions += fmt::format(
        "PartitionName={} {} Default=NO DefaultTime=NONE MaxTime=UNLIMITED "
        "MaxCPUsPerNode=UNLIMITED OverSubscribe=NO State=UP\n",
        name, fields);
  }

  void addNode(const std::string& name, const std::string& fields = "") {
    nodes += fmt::format(
        "NodeName={} {} CoresPerSocket=8  CPUAlloc=0 CPUEfctv=8 CPUTot=8 AvailableFeatures=(null) "
        "Gres=(null) OS=Linux 6.1 #1 SMP RealMemory=1000 AllocMem=0 Sockets=1 State=IDLE TmpDisk=0 "
        "Owner=N/A Partitions=batch  BootTime=None Reason=it had MemSpecLimit=9\n",
        name, fields);
  }

  BackendCapacity read(const Load& othersWaiting = {}) {
    table.readPartitions(partitions);
    table.readNodes(nodes);
    return table.capacity(othersWaiting);
  }

  SlurmNodes() { addPartition("batch", "Default=YES MaxTime=2-01:00:00"); }

  std::string partitions;
  std::string nodes;
  NodeTable table;
};

TEST_F(SlurmNodes, HaveALoadOnceTheyHaveReported) {
  addNode("n1", "CPULoad=2.50 FreeMem=700");
  addNode("n2", "CPULoad=N/A FreeMem=N/A");
  EXPECT_THAT(read().loads, ElementsAre(HostLoad{.host = "n1",
                                                 .shortRunQueue = 2500,
                                                 .runQueue = 2500,
                                                 .longRunQueue = 2500,
                                                 .utilisation = 312,
                                                 .freeMemoryBytes = 700 * bounds::kMiB},
                                        HostLoad{.host = "n2"}));
}

TEST_F(SlurmNodes, BecomeClassesWithTheirStateAndOthersWaitingJobs) {
  addPartition("gpu");
  addPartition("off", "State=DOWN");
  addNode("n1", "AvailableFeatures=b,a");
  addNode("n2", "AvailableFeatures=a,b Partitions=batch,off");
  addNode("p1",
          "Partitions=gpu State=MIXED CPUAlloc=2 AllocMem=300 Gres=gpu:a100:4(S:0,1),nic:1 "
          "GresUsed=gpu:a100:1(IDX:0),nic:0");
  addNode("q1", "Partitions=gpu State=IDLE+RESERVED");
  addNode("r1", "Partitions=gpu State=IDLE+CLOUD+POWERED_DOWN");
  addNode("s1", "Partitions=gpu State=IDLE+NOT_RESPONDING");
  addNode("unused", "Partitions=");
  const BackendCapacity capacity = read({{"batch", 10}});
  using enum HostState;
  std::vector<std::tuple<std::string, HostState, std::uint32_t>> seen;
  for (const HostClass& alike : capacity.hosts)
    seen.emplace_back(alike.names, alike.state, alike.freeSlots);
  EXPECT_EQ(seen, (decltype(seen){{"n[1-2]", Open, 8},
                                  {"p1", Open, 6},
                                  {"q1", Closed, 0},
                                  {"r1", Asleep, 0},
                                  {"s1", Unavailable, 0}}));
  const HostClass& gpus = capacity.hosts.at(1);
  EXPECT_EQ(std::tie(gpus.gpus, gpus.freeGpus, gpus.gpuModel), std::tuple(4U, 3U, "a100"));
  EXPECT_EQ(gpus.freeMemoryBytes, 700 * bounds::kMiB);
  EXPECT_EQ(capacity.defaultQueue, "batch");
  const BackendQueue& batch = capacity.queues.at(0);
  EXPECT_EQ(batch.maxRunTime, std::chrono::hours(49));
  EXPECT_EQ(batch.hosts.at(0).freeSlots + batch.hosts.at(1).freeSlots, 6);
  EXPECT_EQ(capacity.queues.at(2).hosts.at(0).state, Closed);
}

TEST_F(SlurmNodes, AreAsleepBootingOrDownAsSlurmSays) {
  const auto stateOf = [&](const std::string& flags) {
    nodes.clear();
    addNode("n1", "State=" + flags);
    return read().hosts.at(0).state;
  };
  EXPECT_EQ(stateOf("IDLE+CLOUD+POWERED_DOWN"), HostState::Asleep);
  EXPECT_EQ(stateOf("MIXED+CLOUD+POWERED_DOWN"), HostState::Booting);
  EXPECT_EQ(stateOf("ALLOCATED+CLOUD+NOT_RESPONDING+POWERING_UP"), HostState::Booting);
  EXPECT_EQ(stateOf("DOWN+CLOUD+POWERED_DOWN"), HostState::Unavailable);
  EXPECT_EQ(stateOf("IDLE+CLOUD"), HostState::Open);
}

TEST_F(SlurmNodes, OfferNothingThatTheyKeepForThemselves) {
  addNode("n1", "CPUEfctv=6 CPUAlloc=2 CoreSpecCount=2 MemSpecLimit=100 AllocMem=200");
  const HostClass host = read().hosts.at(0);
  EXPECT_EQ(std::tie(host.slots, host.freeSlots, host.memoryBytes, host.freeMemoryBytes),
            std::tuple(6U, 4U, 900 * bounds::kMiB, 700 * bounds::kMiB));
}

TEST_F(SlurmNodes, OfferEachPartitionOnlyWhatItsJobsCanHave) {
  addPartition("capped", "MaxCPUsPerNode=4");
  addPartition("newer", "Exclusive=NODE");
  addPartition("older", "OverSubscribe=EXCLUSIVE");
  addNode("n1", "State=MIXED CPUAlloc=2 Partitions=batch,capped,newer,older");
  addNode("n2", "Partitions=newer,older");
  addNode("n3", "State=MIXED CPUAlloc=2 Owner=ann(1000)");
  std::vector<std::uint32_t> free;
  for (const BackendQueue& queue : read().queues) {
    free.push_back(0);
    for (const HostClass& alike : queue.hosts) free.back() += alike.hosts * alike.freeSlots;
  }
  EXPECT_THAT(free, ElementsAre(6, 2, 8, 8));
}

TEST_F(SlurmNodes, CountEachModelOfGpu) {
  addNode("n1",
          "Gres=gpu:a100:2(S:0),gpu:a100:1(S:1),gpu:1g.10gb:7(S:0) "
          "GresUsed=gpu:a100:1(IDX:0),gpu:1g.10gb:2(IDX:3,5)");
  addNode("n2", "Gres=gpu:2 GresUsed=gpu:(null):1(IDX:0)");
  const std::vector<HostClass> hosts = read().hosts;
  EXPECT_EQ(hosts.at(0).mixedGpus, (std::vector<GpuGroup>{{"1g.10gb", 7, 5}, {"a100", 3, 2}}));
  EXPECT_EQ(std::tie(hosts[0].gpus, hosts[0].freeGpus), std::tuple(10U, 7U));
  EXPECT_EQ(std::tie(hosts.at(1).gpus, hosts[1].freeGpus, hosts[1].gpuModel),
            std::tuple(2U, 1U, ""));
}

TEST_F(SlurmNodes, GetBackWhatAnEndedJobHeld) {
  addNode("n1", "CPUAlloc=5 AllocMem=500");
  addNode("n2", "CPUAlloc=2 AllocMem=150 Gres=gpu:2 GresUsed=gpu:2");
  read();
  table.release({"n[1-2]", 4, 200 * bounds::kMiB});
  const std::vector<HostClass> hosts = table.capacity({}).hosts;
  EXPECT_EQ(std::tie(hosts.at(0).freeSlots, hosts[0].freeMemoryBytes),
            std::tuple(5U, 600 * bounds::kMiB));
  EXPECT_EQ(std::tie(hosts.at(1).freeSlots, hosts[1].freeMemoryBytes, hosts[1].freeGpus),
            std::tuple(8U, 1000 * bounds::kMiB, 2U));
}

TEST_F(SlurmNodes, AreReservedInWholeCores) {
  addNode("n1", "CoresPerSocket=4 ThreadsPerCore=2");
  addNode("n2", "ThreadsPerCore=2");
  read();
  const Booking booking{.name = "r", .hosts = {{"n[1-2]", 3}}};
  EXPECT_THAT(reservationWords(booking, table, false, {}), testing::Contains("CoreCnt=2,3"));
  EXPECT_THAT(reservationWords(booking, table, false, {}, CoreCount::Total),
              testing::Contains("CoreCnt=5"));
}

TEST_F(SlurmNodes, TenThousandUnlikeOnesAreEachInTheirPartitions) {
  constexpr std::uint32_t kNodes = 10'000;
  constexpr std::uint32_t kPartitions = 20;
  for (std::uint32_t i = 0; i < kPartitions; ++i) addPartition(fmt::format("p{}", i));
  for (std::uint32_t i = 0; i < kNodes; ++i) {
    addNode(fmt::format("node-{:x}-x", i * 2'654'435'761U),
            fmt::format("RealMemory=20000 AllocMem={} Partitions=p{},p{}", i, i % kPartitions,
                        (i + 7) % kPartitions));
  }
  const BackendCapacity capacity = read();
  EXPECT_EQ(capacity.problem, "");
  EXPECT_EQ(capacity.hosts.size(), kNodes);
  ASSERT_EQ(capacity.queues.size(), kPartitions);
  for (const BackendQueue& queue : capacity.queues) EXPECT_EQ(queue.hosts.size(), 1000);
}

TEST_F(SlurmNodes, PastABoundAreRefusedWithItsName) {
  const auto problem = [&] {
    const BackendCapacity capacity = read();
    EXPECT_EQ(capacity.tooLarge, capacity.hosts.empty());
    return capacity.problem;
  };
  std::string all = "batch";
  for (std::size_t i = 1; i < bounds::kPartitions; ++i) {
    addPartition(std::to_string(i));
    all += fmt::format(",{}", i);
  }
  addNode("n");
  EXPECT_EQ(problem(), "");
  for (std::size_t i = 0; i < 1000; ++i) addNode(fmt::format("n{}", i), "Partitions=" + all);
  EXPECT_THAT(problem(), HasSubstr("more than 1000000 nodes, counted once in each partition"));
  nodes.clear();
  for (std::size_t i = 0; i <= bounds::kHosts; ++i)
    nodes += fmt::format("NodeName=n{} Partitions=1\n", i);
  EXPECT_THAT(problem(), HasSubstr("more than 100000 nodes"));
  addPartition("last");
  EXPECT_THAT(problem(), HasSubstr("more than 1000 partitions"));
}

}  // namespace
}  // namespace ferry::slurm
