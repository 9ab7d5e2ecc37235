#include <gtest/gtest.h>

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/placement/plans.h"

namespace ferry {
namespace {

using Answer = Membership::Answer;

class Members : public testing::Test {
 protected:
  Members() {
    directory.remember(Account{.name = "ann", .groups = {{10}}});
    directory.remember(Account{.name = "bob", .groups = {{20}}});
    directory.remember(Account{.name = "cat"});
    directory.remember(Group{.name = "lab", .gid = {20}, .members = {"cat"}});
    config.userGroups["team"] = {.members = {.included = {"ann", "lab"}, .excluded = {"cat"}}};
  }

  [[nodiscard]] Answer ask(const NameList& list, const std::string& user) const {
    return directory.contains(config, list, user).answer;
  }

  Config config;
  Directory directory;
};

TEST_F(Members, OfAUnixGroupAreThoseListedAndThoseWhoseGroupItIs) {
  EXPECT_EQ(ask({.included = {"lab"}}, "cat"), Answer::Yes);
  EXPECT_EQ(ask({.included = {"lab"}}, "bob"), Answer::Yes);
  EXPECT_EQ(ask({.included = {"lab"}}, "ann"), Answer::No);
}

TEST_F(Members, OfANestedGroupKeepItsExclusions) {
  EXPECT_EQ(ask({.included = {"team"}}, "bob"), Answer::Yes);
  EXPECT_EQ(ask({.included = {"team"}}, "cat"), Answer::No);
  EXPECT_EQ(ask({.all = true, .excluded = {"team"}}, "cat"), Answer::Yes);
  EXPECT_EQ(ask({.included = {"ann"}, .excluded = {"team"}}, "ann"), Answer::No);
}

TEST_F(Members, AUserHidesAGroupOfTheSameNameUnlessASlashFollows) {
  directory.remember("lab", Directory::NameKind::User);
  EXPECT_EQ(ask({.included = {"lab"}}, "cat"), Answer::No);
  EXPECT_EQ(ask({.included = {"lab/"}}, "cat"), Answer::Yes);
}

TEST_F(Members, AnExclusionThatIsNotKnownNeverLetsAnyoneIn) {
  const NameList list{.all = true, .excluded = {"guests"}};
  EXPECT_EQ(ask(list, "ann"), Answer::Unknown);
  directory.remember("guests", Directory::NameKind::Missing);
  EXPECT_EQ(ask(list, "ann"), Answer::Yes);

  directory.remember(Account{.name = "ann", .groups = {{10}, {30}}});
  EXPECT_EQ(ask(list, "ann"), Answer::Unknown);
  directory.remember(Group{.name = "guests", .gid = {30}});
  directory.groupsLookedUp();
  EXPECT_EQ(ask(list, "ann"), Answer::No);
}

// East sends to west and north. Each has eight slots, and none is free.
class Placing : public testing::Test {
 protected:
  Placing() {
    config->cluster = "east";
    config->queues = {{.name = "q", .targets = {{"q", "west"}, {"q", "north"}}}};
    capacity.local.update({.hosts = {{.hosts = 1, .slots = 8}}}, "east");
    for (const char* peer : {"west", "north"}) {
      config->peers[peer].cluster = peer;
      offer(peer, 0);
    }
  }

  void offer(const std::string& peer, std::uint32_t freeSlots, std::uint64_t backlog = 0) {
    const HostClass host{.hosts = 1, .slots = 8, .freeSlots = freeSlots};
    capacity.peers[peer].usable = true;
    capacity.peers[peer].update(
        {.queues = {{"q", {host}, backlog > 0, backlog, kUnlimited}}, .revision = kRevision}, peer);
  }

  [[nodiscard]] std::vector<Route> routes() const {
    const Now now;
    return routesFor({rules, limits, capacity, refusals, Plans(rules, capacity, now)}, jobClass);
  }

  [[nodiscard]] std::string chosen() const {
    const std::vector<Route> all = routes();
    const Route* best = choose(all);
    return best == nullptr ? "nowhere" : std::string(best->cluster);
  }

  std::shared_ptr<Config> config = std::make_shared<Config>();
  Rules rules{.config = config};
  LimitTable limits{rules};
  Capacity capacity;
  Refusals refusals;
  JobClass jobClass{.user = "ann", .queue = "q", .tasks = 2};
};

TEST_F(Placing, PrefersHomeThenTheUsersChoiceThenTheQueuesThenRoom) {
  EXPECT_EQ(chosen(), "nowhere");
  offer("west", 2);
  offer("north", 3);
  EXPECT_EQ(chosen(), "north");
  config->queues[0].targets[0].preference = 9;
  EXPECT_EQ(chosen(), "west");
  jobClass.clusters = {{"north", 1}, {"others"}};
  EXPECT_EQ(chosen(), "north");
  capacity.local.update({.hosts = {{.hosts = 1, .slots = 8, .freeSlots = 2}}}, "east");
  EXPECT_EQ(chosen(), "east");
}

TEST_F(Placing, AStartAnywhereBeatsAWaitAtAPreferredCluster) {
  config->queues[0].targets[0].preference = 9;
  offer("west", 1, 5);
  EXPECT_EQ(chosen(), "west");
  offer("north", 2);
  EXPECT_EQ(chosen(), "north");
}

TEST_F(Placing, CountsJobsOnTheirWayUntilASummaryDoes) {
  offer("west", 3);
  PeerCapacity& west = capacity.peers.at("west");
  west.noteSent({1}, "q", std::make_shared<JobClass>(jobClass), false);
  offer("west", 3);
  EXPECT_EQ(chosen(), "nowhere");
  Summary later = *west.summary();
  later.applied = {1};
  west.update(later, "west");
  EXPECT_EQ(chosen(), "west");
}

TEST_F(Placing, AJobIsHopelessOnlyIfEveryClusterIsKnownToBeTooSmall) {
  jobClass.tasks = 9;
  EXPECT_NE(whyHopeless(routes(), jobClass).value_or(Failure()).message.find("more than 8"),
            std::string::npos);
  capacity.peers.erase("north");
  EXPECT_FALSE(whyHopeless(routes(), jobClass));
}

class BackingOff : public testing::Test {
 protected:
  void refuse(Obstacle obstacle) {
    refusals.noteRefused(refusalKey, {.obstacle = obstacle}, {}, now);
  }

  [[nodiscard]] bool barred(SummaryCounters changes = {}) const {
    return refusals.inForce(refusalKey.cluster, refusalKey.queue, refusalKey.jobClass, changes) !=
           nullptr;
  }

  Millis waitItOut() {
    const SteadyTime from = now;
    while (barred()) refusals.expire(now += Millis(100));
    return now - from;
  }

  const RefusalKey refusalKey{"west", "q", {.user = "ann"}};
  Refusals refusals;
  SteadyTime now;
};

TEST_F(BackingOff, ALongPauseLeavesNoDeadlineInThePast) {
  refuse(Obstacle::LaunchFailed);
  EXPECT_TRUE(refusals.expire(now + std::chrono::hours(1)));
  EXPECT_FALSE(barred());
  EXPECT_EQ(refusals.deadline(), std::nullopt);
}

TEST_F(BackingOff, DoublesUpToAMinuteAndCountsJobsSentTogetherOnce) {
  for (const int seconds : {1, 2, 4, 8, 16, 32, 60, 60}) {
    refuse(Obstacle::LaunchFailed);
    refuse(Obstacle::LaunchFailed);
    EXPECT_EQ(waitItOut(), Seconds(seconds));
  }
  refusals.noteRan(refusalKey, false);
  refuse(Obstacle::LaunchFailed);
  EXPECT_EQ(waitItOut(), Seconds(1));
}

TEST_F(BackingOff, ProbesWithOneJobAndThenWithMore) {
  refuse(Obstacle::AccountRefused);
  EXPECT_EQ(refusals.inForce("west", "q", {.user = "bob"}, {}), nullptr);
  waitItOut();
  refusals.countUnanswered(refusalKey, Sign::Add);
  EXPECT_TRUE(barred());
  refusals.noteAccepted(refusalKey, false);
  EXPECT_FALSE(barred());
}

TEST_F(BackingOff, EndsEarlyOnlyForAChangeThatCouldHelp) {
  refuse(Obstacle::NoSlots);
  EXPECT_FALSE(barred({.capacityGeneration = 1}));
  refuse(Obstacle::AccountRefused);
  EXPECT_TRUE(barred({.capacityGeneration = 1}));
  EXPECT_FALSE(barred({.rulesVersion = 1}));
  refusals.retry("west");
  EXPECT_FALSE(barred());
}

TEST_F(BackingOff, RestsOnceEightChancesHaveComeToNothing) {
  SummaryCounters changes;
  const auto refuseAndEndAJob = [&] {
    refusals.noteRefused(refusalKey, {.obstacle = Obstacle::Limit}, changes, now);
    ++changes.capacityGeneration;
  };
  for (int refusal = 0; refusal <= 8; ++refusal) {
    refuseAndEndAJob();
    EXPECT_FALSE(barred(changes));
  }
  refuseAndEndAJob();
  EXPECT_TRUE(barred(changes));
  EXPECT_EQ(refusals.deadline(), now + Millis(500));
  EXPECT_TRUE(refusals.expire(now += Millis(500)));
  EXPECT_FALSE(barred(changes));

  refusals.noteAccepted(refusalKey, false);
  refuseAndEndAJob();
  EXPECT_FALSE(barred(changes));
}

std::shared_ptr<const JobClass> jobClassOf(const std::string& user) {
  return std::make_shared<const JobClass>(JobClass{.user = user, .queue = "q"});
}

std::string priorityClassOf(const Backlog& backlog) {
  std::string line;
  for (const Bucket* at : backlog.sample("q", 100))
    line += *at->jobClass->user + *at->cluster + " ";
  return line;
}

TEST(Backlog, KeepsAlikeJobsTogetherInTheOrderOfTheOldest) {
  Backlog backlog([](const JobClass&) { return Standing(); });
  const auto shared = backlog.add("", jobClassOf("ann"), {{1}});
  backlog.add("", jobClassOf("bob"), {{2}});
  EXPECT_EQ(backlog.add("", jobClassOf("ann"), {{3}}), shared);
  backlog.add("@west", jobClassOf("ann"), {{1}, 1});
  EXPECT_EQ(priorityClassOf(backlog), "ann ann@west bob ");
  EXPECT_TRUE(backlog.sample("other", 100).empty());

  backlog.remove("", *shared, {{1}});
  EXPECT_EQ(priorityClassOf(backlog), "ann@west bob ann ");
  backlog.add("", shared, {{1}});
  EXPECT_EQ(priorityClassOf(backlog), "ann ann@west bob ");
}

TEST(Backlog, OffersANewBucketOnceAndNeverOneThatHasGone) {
  Backlog backlog([](const JobClass&) { return Standing(); });
  backlog.add("", jobClassOf("ann"), {{1}});
  backlog.add("", jobClassOf("bob"), {{2}});
  backlog.remove("", *jobClassOf("ann"), {{1}});
  EXPECT_EQ(backlog.takeNewBuckets(), std::vector{backlog.find("", *jobClassOf("bob"))});
  EXPECT_TRUE(backlog.takeNewBuckets().value().empty());
}

}  // namespace
}  // namespace ferry
