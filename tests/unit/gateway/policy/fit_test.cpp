// Requirements against classes of hosts.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cluster_adapter/registry/backends.h"
#include "gateway/policy/hosts/misfit.h"
#include "gateway/policy/hosts/rounding.h"
#include "gateway/policy/placement/demand.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"
#include "schema/logic/requirement_text.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum Operation;

constexpr std::uint64_t kGiB = 1024 * bounds::kMiB;

SelectStep name(std::string text) { return {.operation = Name, .text = std::move(text)}; }
SelectStep number(std::int64_t value) { return {.thousandths = value * kThousand}; }

class Fitting : public testing::Test {
 protected:
  [[nodiscard]] Hosts hosts() const { return {classes, "west", traits}; }

  [[nodiscard]] std::optional<Demand> demandOf(const Config& config, const JobClass& job) const {
    selections.follow(digestOfSizes(classes));
    return demandFor(config, job, hosts(), classes, selections);
  }

  // As LSB_MCPU_HOSTS would be.
  [[nodiscard]] std::string layout(HostCondition moment = HostCondition::Now) const {
    std::string text;
    for (const HostRange& range : layOut(hosts(), jobClass, moment)) {
      for (const std::string& host : namesOf(classes, {range}))
        text += fmt::format("{}{} {}", text.empty() ? "" : " ", host, range.tasks);
    }
    return text;
  }

  std::string spanned(std::uint32_t tasks, SpanKind kind, std::uint32_t each = 0) {
    jobClass.tasks = tasks;
    wanted.span = {kind, each};
    return layout();
  }

  std::vector<HostClass> classes = {{2, 4, 4, 16 * kGiB, 16 * kGiB, 0, 0, {"Mem16"}, "a[1-2]"},
                                    {1, 4, 4, 24 * kGiB, 24 * kGiB, 2, 2, {"Mem24"}, "g1"}};
  HostTraits traits;
  mutable SelectionCache selections;
  JobClass jobClass{.tasks = 1};
  Requirement& wanted = jobClass.requirement;
};

TEST_F(Fitting, HostsAndTheClusterRunOutOfTheirOwnResources) {
  classes[0].resources = {{"scratch", 10 * kThousand, 10 * kThousand}};
  classes[1].resources = {{"scratch"}};
  for (HostClass& alike : classes) alike.sharedResources = {{"lic", 5 * kThousand, 5 * kThousand}};
  jobClass.tasks = 2;
  wanted.usage = {{"lic", kThousand, Per::Task}, {"scratch", 6 * kThousand, Per::Task}};
  EXPECT_EQ(layout(), "a1 1 a2 1");
  occupy(classes, layOut(hosts(), jobClass, HostCondition::Now), jobClass);
  EXPECT_EQ(layout(), "");
  EXPECT_EQ(layout(HostCondition::Ever), "a1 1 a2 1");
  wanted.usage = {{"lic", 3 * kThousand, Per::Job}};
  EXPECT_EQ(layout(), "a1 2");
  wanted.usage = {{"lic", 4 * kThousand, Per::Job}};
  EXPECT_EQ(wordsOf(whyNotNow(roomOf(hosts()), jobClass)).detail,
            "rusage[lic=4.00/job]; at most 3 is free");
}

TEST_F(Fitting, AFeatureKeepsItsMeaningBesideAnAmountOfItsName) {
  for (HostClass& alike : classes) alike.sharedResources = {{"Mem24", kThousand, kThousand}};
  wanted.select = {name("Mem24")};
  EXPECT_EQ(layout(), "g1 1");
  wanted.select = {name("Mem24"), number(0), {.operation = Greater}};
  EXPECT_EQ(layout(), "a1 1");
}

TEST_F(Fitting, GpuMemoryNeedsEveryGpuThatTheJobMayGet) {
  classes[1].mixedGpus = {{"small", 1, 1, kGiB}, {"large", 1, 1, 8 * kGiB}};
  classes[1].gpuAliases = {{"Big", "large"}};
  wanted.gpu = GpuRequest{1, Per::Host, "", 2 * kGiB};
  EXPECT_EQ(layout(), "");
  traits.chosenGpus = true;
  EXPECT_EQ(layout(), "g1 1");
  traits.chosenGpus = false;
  wanted.gpu.edit().model = "Big";
  EXPECT_EQ(layout(), "g1 1");
  classes = toClasses(roundHosts(hosts(), 8));
  EXPECT_FALSE(layOut(hosts(), withoutDetails(jobClass), HostCondition::Now).empty());
}

TEST_F(Fitting, ABackEndThatTakesHostNamesGetsThoseOfAGroup) {
  wanted.hosts = {{.host = "group", .preference = 1, .members = "a[1-2],absent"},
                  {.host = "a2", .preference = 2}};
  jobClass.tasks = 5;
  EXPECT_EQ(layout(), "a2 4 a1 1");
  const Config lsf{.cluster = "west", .adapter = *findBackend("lsf")};
  EXPECT_EQ(hostChoicesText(*demandOf(lsf, jobClass)->jobClass.requirement.hosts), "a2+2 a1+1");
  EXPECT_EQ(missingAbility(jobClass, std::vector<std::string>{"-m"}), ability::kHostGroups);
}

TEST_F(Fitting, EachSpan) {
  using enum SpanKind;
  EXPECT_EQ(spanned(6, Any), "a1 4 a2 2");
  EXPECT_EQ(spanned(13, Any), "");
  EXPECT_EQ(spanned(4, OneHost), "a1 4");
  EXPECT_EQ(spanned(5, OneHost), "");
  EXPECT_EQ(spanned(7, Tile, 3), "a1 3 a2 3 g1 1");
  EXPECT_EQ(spanned(7, Tile, 2), "");
  EXPECT_EQ(spanned(5, Tile), "a1 4 a2 1");
  EXPECT_EQ(spanned(6, Block, 3), "a1 3 a2 3");
  EXPECT_EQ(spanned(12, Block, 3), "");
  EXPECT_EQ(spanned(4, Stripe), "a1 2 a2 1 g1 1");
  EXPECT_EQ(spanned(2, Stripe), "a1 1 a2 1");
  EXPECT_EQ(spanned(6, Stripe, 2), "a1 2 a2 2 g1 2");
  EXPECT_EQ(spanned(7, Stripe, 2), "");
  classes[0].freeSlots = 1;
  EXPECT_EQ(spanned(5, Stripe), "a1 1 a2 1 g1 3");
}

TEST_F(Fitting, MemoryAndGpusCountByTheirMethod) {
  jobClass.tasks = 4;
  const auto reserving = [&](std::int64_t gibibytes, Per per) {
    wanted.usage = {{"mem", gibibytes * 1024 * kThousand, per}};
    return layout();
  };
  EXPECT_EQ(reserving(16, Per::Job), "a1 4");
  EXPECT_EQ(reserving(32, Per::Job), "a1 2 a2 2");
  EXPECT_EQ(reserving(12, Per::Task), "a1 1 a2 1 g1 2");
  EXPECT_EQ(reserving(20, Per::Host), "g1 4");
  EXPECT_EQ(reserving(25, Per::Host), "");
  EXPECT_EQ(shortageOf(hosts(), jobClass, HostCondition::Ever), Shortage::Memory);
  wanted = {.gpu = GpuRequest{2, Per::Host}};
  EXPECT_EQ(layout(), "g1 4");
  wanted.gpu = GpuRequest{1, Per::Task};
  EXPECT_EQ(layout(), "");
  EXPECT_EQ(shortageOf(hosts(), jobClass, HostCondition::Ever), Shortage::Gpus);
}

TEST_F(Fitting, AHostWithSeveralModelsOfGpuOffersEachOnItsOwn) {
  classes[1].gpus = classes[1].freeGpus = 10;
  classes[1].mixedGpus = {{"1g.10gb", 7, 7}, {"a100", 3, 3}};
  const auto asking = [&](std::uint32_t count, const std::string& model) {
    wanted.gpu = GpuRequest{count, Per::Host, model};
    return layout();
  };
  EXPECT_EQ(asking(10, ""), "g1 1");
  EXPECT_EQ(asking(4, "a100"), "");
  EXPECT_EQ(asking(1, "h100"), "");
  EXPECT_EQ(asking(3, "a100"), "g1 1");
  occupy(classes, layOut(hosts(), jobClass, HostCondition::Now), jobClass);
  EXPECT_EQ(asking(1, "a100"), "");
  EXPECT_EQ(layout(HostCondition::Ever), "g1 1");
  EXPECT_EQ(asking(7, "1g.10gb"), "g1 1");
}

TEST_F(Fitting, SelectSeesFreeMemoryNowAndAllOfItEver) {
  wanted.select = {name("mem"), number(20000), {Greater}};
  classes[1].freeMemoryBytes = kGiB;
  EXPECT_EQ(layout(), "");
  EXPECT_EQ(layout(HostCondition::Ever), "g1 1");
  classes[1].state = HostState::Unavailable;
  EXPECT_EQ(layout(HostCondition::Ever), "g1 1");
}

TEST_F(Fitting, AFigureThatOnlyTheBackEndKnowsRulesOutNoHostByItself) {
  wanted.select = {name("ut"), number(0), {Less}, name("Mem24"), {And}};
  EXPECT_EQ(layout(), "g1 1");
  wanted.select = {name("scratch"), number(5), {Greater}, {Not}};
  EXPECT_EQ(layout(), "a1 1");
  EXPECT_EQ(missingAbility(jobClass, hostClassAbilities("select")), "select[scratch]");
  wanted.select = {name("scratch")};
  EXPECT_EQ(layout(), "");
  EXPECT_EQ(missingAbility(jobClass, hostClassAbilities("select")), "");
  wanted = {.usage = {{"tmp", kThousand, Per::Host}}};
  EXPECT_EQ(layout(), "");
  traits.partlyKnown = true;
  EXPECT_EQ(layout(), "a1 1");
  wanted = {.select = {{.operation = Defined, .text = "licence"}}};
  EXPECT_EQ(layout(), "a1 1");
}

TEST_F(Fitting, NamesPreferencesOrderAndSame) {
  wanted.hosts = {{"a2"}, {"g1", "north"}};
  EXPECT_EQ(layout(), "a2 1");
  wanted.hosts = {{}, {"g1", "west", 2}};
  EXPECT_EQ(layout(), "g1 1");
  wanted = {.order = {{"maxmem"}}};
  EXPECT_EQ(spanned(5, SpanKind::Any), "g1 4 a1 1");
  wanted.same = {"Mem24"};
  EXPECT_EQ(layout(), "a1 4 a2 1");
  EXPECT_EQ(spanned(9, SpanKind::Any), "");
}

TEST_F(Fitting, APoolCountsJobsUntilTheyLeave) {
  HostPool pool;
  pool.describe(shareHosts(classes), "west", {});
  wanted.exclusive = true;
  const auto job = std::make_shared<const JobClass>(jobClass);
  for (const std::uint64_t free : {8U, 4U, 0U}) {
    pool.count(job, Sign::Add);
    EXPECT_EQ(roomOf(pool.left()).freeSlots, free);
  }
  EXPECT_FALSE(fitsNow(roomOf(pool.left()), jobClass));
  pool.count(job, Sign::Remove);
  pool.count(std::make_shared<const JobClass>(JobClass{.tasks = 1}), Sign::Add);
  EXPECT_EQ(roomOf(pool.left()).freeSlots, 3);
  EXPECT_THAT(wordsOf(whyNotNow(roomOf(pool.left()), jobClass)).reason, HasSubstr("-x"));
}

TEST_F(Fitting, AGatewayWithoutAbilitiesTakesOnlyPlainJobs) {
  jobClass.limits.runTime = Seconds(60);
  jobClass.maxTasks = 4;
  EXPECT_TRUE(fitsEver(roomOf(hosts()), jobClass));
  jobClass.limits.memoryBytes = kGiB;
  ASSERT_FALSE(fitsEver(roomOf(hosts()), jobClass));
  EXPECT_THAT(wordsOf(whyNever(roomOf(hosts()), jobClass)).reason, HasSubstr("too old"));
}

TEST_F(Fitting, SlurmIsToldWhichNodesToLeaveOut) {
  const Config config{.cluster = "west",
                      .adapter = *findBackend("slurm"),
                      .queues = {{.backendQueue = "gpu", .backendOptions = {"--account=%P-%G%"}}}};
  jobClass.project = "%G";
  jobClass.userGroup = "lab";
  wanted.select = {name("Mem16"), {Not}};
  const Demand demand = demandOf(config, jobClass).value();
  EXPECT_EQ(demand.excludedHosts, "a[1-2]");
  EXPECT_EQ(demand.chosenHosts, "g1");
  EXPECT_EQ(demand.backendQueue, "gpu");
  EXPECT_THAT(demand.options, ElementsAre("--account=%G-lab%"));
}

class Demanding : public Fitting {
 protected:
  Demanding() { traits.wholeTiles = true; }
  [[nodiscard]] Demand demand() const { return demandOf(config, jobClass).value(); }

  Config config{.cluster = "west", .adapter = *findBackend("slurm"), .queues = {{}}};
};

TEST_F(Demanding, SlurmTakesAsMuchOfTheLastHostAsOfTheOthers) {
  EXPECT_EQ(spanned(4, SpanKind::Stripe), "a1 2 a2 1 g1 1");
  EXPECT_EQ(spanned(8, SpanKind::Stripe), "a1 3 a2 3 g1 3");
  classes[1].freeSlots = 1;
  EXPECT_EQ(spanned(5, SpanKind::Stripe), "a1 4 a2 4");
  EXPECT_EQ(spanned(9, SpanKind::Tile, 4), "");
  wanted.usage = {{"mem", 5000 * kThousand, Per::Task}};
  spanned(5, SpanKind::Tile, 4);
  EXPECT_EQ(layout(HostCondition::Ever), "");
}

TEST_F(Demanding, AJobThatMustWaitIsNotTiedToHostsThatAreDown) {
  for (HostClass& alike : classes) alike.freeSlots = 0;
  classes[0].state = HostState::Unavailable;
  wanted.same = {"maxmem"};
  jobClass.tasks = 2;
  EXPECT_EQ(demand().excludedHosts, "a[1-2]");
}

TEST_F(Demanding, SelectGoesByWhatIsFreeIfTheJobCanStart) {
  classes[1].freeMemoryBytes = kGiB;
  wanted.select = {name("mem"), number(10000), {Greater}};
  EXPECT_EQ(demand().excludedHosts, "g1");
  std::swap(classes[0].freeMemoryBytes, classes[1].freeMemoryBytes);
  EXPECT_EQ(demand().excludedHosts, "a[1-2]");
}

TEST_F(Demanding, ASelectIsWorkedOutOnceUntilAHostChanges) {
  wanted.select = {name("Mem16")};
  EXPECT_EQ(demand().excludedHosts, "g1");
  const auto again = [] { return SelectionCache::Selection{"worked out again"}; };
  EXPECT_EQ(selections.find("", wanted.select, again).excludedHosts, "g1");
  EXPECT_EQ(selections.find("gpu", wanted.select, again).excludedHosts, "worked out again");
  std::swap(classes[0].features, classes[1].features);
  EXPECT_EQ(demand().excludedHosts, "a[1-2]");
}

TEST_F(Demanding, ANewDefaultPartitionCountsAsAChangeOfHosts) {
  const auto sizesWith = [&](const std::string& usual) {
    LocalCapacity capacity;
    capacity.update(
        {.hosts = classes,
         .queues = {{.name = "a", .hosts = {classes[0]}}, {.name = "g", .hosts = {classes[1]}}},
         .defaultQueue = usual},
        "west");
    return capacity.sizes();
  };
  EXPECT_EQ(sizesWith("a"), sizesWith("a"));
  EXPECT_NE(sizesWith("a"), sizesWith("g"));
}

TEST_F(Demanding, WithoutKnownHostsNoRequirementIsLeftOut) {
  wanted.hosts = {{"a1"}};
  classes.clear();
  EXPECT_FALSE(demandOf(config, jobClass));
}

TEST_F(Demanding, AnOptionForTheGroupIsLeftOutForAJobWithNone) {
  config.queues[0].backendOptions = {"-A", "%G", "--qos=%G", "--wckey", "%P"};
  jobClass.project = "-x";
  EXPECT_THAT(demand().options, ElementsAre("--wckey=-x"));
}

TEST_F(Fitting, ManyAlikeJobsFillHostsAsTheyWouldOneByOne) {
  wanted.usage = {{"mem", 6 * 1024 * kThousand, Per::Job}};
  const auto job = std::make_shared<const JobClass>(jobClass);
  HostPool pool;
  for (std::uint64_t jobs = 1; jobs <= 10; ++jobs) {
    pool.count(job, Sign::Add);
    pool.describe(shareHosts(classes), "west", {});
    EXPECT_EQ(roomOf(pool.left()).freeSlots, 12 - std::min<std::uint64_t>(jobs, 8));
  }
}

TEST(ReceivedJobClass, TakeTheQueuesLimitOnlyWhereTheyHaveNone) {
  const RunLimits limits{Seconds(60), Seconds(0), kGiB, MemoryRule::Hard};
  const Config config{.queues = {{.name = "q", .resources = {limits, limits}}}};
  JobClass jobClass;
  const auto received = [&](Seconds runLimit) {
    const JobSpec spec{.jobClass = std::make_shared<JobClass>(jobClass), .runLimit = runLimit};
    return receivedJobClass(config, spec, "ann", "q").limits;
  };
  EXPECT_EQ(received({}), limits);
  jobClass.limits.memoryBytes = 5;
  EXPECT_EQ(received(Seconds(7)), (RunLimits{Seconds(7), Seconds(0), 5}));
}

TEST(HostLists, ExpandCompressAndSplit) {
  const std::vector<std::string> names = expandHostList("login,n[08-10,3],gpu[1-2]-ib");
  EXPECT_THAT(names, ElementsAre("login", "n08", "n09", "n10", "n3", "gpu1-ib", "gpu2-ib"));
  EXPECT_EQ(compressHostList(names), "login,n[08-10,3],gpu1-ib,gpu2-ib");
  EXPECT_THAT(splitHostList("x,n[9-12]", 2), testing::Pair("x,n9", "n[10-12]"));
  EXPECT_EQ(expandHostList("n[1-99999999999]").size(), bounds::kHosts);
  EXPECT_THAT(expandHostList("a,n[2-1],b"), ElementsAre("a"));
}

}  // namespace
}  // namespace ferry
