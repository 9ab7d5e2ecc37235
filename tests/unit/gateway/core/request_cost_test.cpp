// A request costs what it touches, however many other jobs and users there are.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "gateway/core/origin/job_queries.h"
#include "gateway/core/requests/group_members.h"
#include "gateway/core/requests/user_descriptions.h"
#include "gateway/policy/order/priority.h"
#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

Submit heldJob() { return LoneGateway::job("held", "", true); }

TEST(RequestCost, NoRequestLooksAtTheJobsOfOthers) {
  LoneGateway gateway;
  std::vector<JobRef> own;
  for (int burst = 0; burst < 3; ++burst) {
    gateway.submitMany("bob", heldJob(), 700);
    own.push_back({"", gateway.submit("ann", heldJob())});
  }
  const auto cheap = [&](const std::string& user, RequestBody request) {
    SCOPED_TRACE(request.index());
    const std::uint64_t before = gateway.core().jobsVisited();
    ReplyBody reply = gateway.ask(user, std::move(request));
    EXPECT_FALSE(std::holds_alternative<Failure>(reply));
    EXPECT_LT(gateway.core().jobsVisited() - before, 100U);
    return reply;
  };
  for (const char* user : {"ann", "ops"}) {
    cheap(user, MoveJob{gateway.newToken(), own[2], true});
    cheap(user, MoveJob{gateway.newToken(), own[2], false});
    cheap(user, MoveJob{gateway.newToken(), own[1], false, 3});
    cheap(user, MoveJob{gateway.newToken(), own[1], true, 3});
  }
  for (const ListJobs& query : {ListJobs{}, ListJobs{.withVerdicts = true},
                                ListJobs{.filter = {.name = "h*"}, .wholeArrays = true}}) {
    const auto page = std::get<JobPage>(cheap("ann", query));
    EXPECT_EQ(page.jobs.size(), own.size());
    EXPECT_FALSE(page.next);
  }
  for (const Topic topic : {Topic::Clusters, Topic::Queues, Topic::Limits, Topic::Groups,
                            Topic::Users, Topic::Hosts, Topic::Overview})
    cheap("ann", Describe{topic});
  cheap("ann", ModifyJob{gateway.newToken(), own[0], heldJob(), {"J"}});
  cheap("ann", ControlJobs{gateway.newToken(), own, Action::Kill});
  cheap("ann", AwaitCondition{"ended(held)"});
}

TEST(RequestCost, APageExplainsOnlySoManyJobClasses) {
  LoneGateway gateway;
  Submit filler = LoneGateway::job("filler");
  filler.tasks = LoneGateway::plainConfig().slots;
  gateway.submit("bob", filler);
  for (int n = 0; n < 60; ++n) {
    Submit job = LoneGateway::job("unlike");
    job.project = std::to_string(n);
    gateway.submit("ann", job);
  }
  std::vector<std::size_t> sizes;
  for (std::optional<JobRef> after = JobRef(); after;) {
    const auto page =
        std::get<JobPage>(gateway.ask("ann", ListJobs{.withVerdicts = true, .after = *after}));
    sizes.push_back(page.jobs.size());
    after = page.next;
  }
  EXPECT_THAT(sizes, testing::ElementsAre(25, 25, 10));
}

TEST(RequestCost, SharesComeOnlyForTheQueueThatIsAskedFor) {
  Config config = LoneGateway::plainConfig();
  for (QueueConfig& queue : config.queues) queue.policy.shares = {{.name = "ann", .shares = 1}};
  LoneGateway gateway(config);
  const auto rowsOf = [&](const Describe& request) {
    std::vector<std::size_t> rows;
    const auto list = std::get<QueueList>(gateway.ask("ann", request));
    for (const QueueStatus& queue : list.queues) rows.push_back(queue.shares.size());
    return rows;
  };
  EXPECT_THAT(rowsOf({Topic::Queues}), testing::ElementsAre(1, 1));
  EXPECT_THAT(rowsOf({Topic::Queues, {"other"}}), testing::ElementsAre(1));
  EXPECT_THAT(rowsOf({.topic = Topic::Queues, .withoutShares = true}), testing::ElementsAre(0, 0));
}

// The parameter says whether an administrator moves the jobs, or their owners.
class MovedJobs : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, MovedJobs, testing::Bool());

TEST_P(MovedJobs, StandAsInAPlainList) {
  std::mt19937 random(GetParam() ? 1 : 2);
  LoneGateway gateway;
  std::vector<JobId> line;
  while (line.size() < 70) line.push_back(gateway.submit(random() % 3 ? "ann" : "bob", heldJob()));
  const auto ownerOf = [&](JobId id) { return gateway.jobs.at({id}).spec.jobClass->user; };
  for (int step = 0; step < 300; ++step) {
    const JobId id = line[random() % line.size()];
    const auto position = static_cast<std::uint32_t>(1 + random() % (random() % 2 ? 4 : 80));
    const MoveJob move{gateway.newToken(), {"", id}, random() % 2 == 0, position};
    const auto mayMove = [&](JobId other) { return GetParam() || ownerOf(other) == ownerOf(id); };
    std::vector<JobId> movable;
    std::ranges::copy_if(line, std::back_inserter(movable), mayMove);
    std::erase(movable, id);
    const std::ptrdiff_t steps = std::min<std::ptrdiff_t>(position - 1, std::ssize(movable));
    movable.insert(move.fromTop ? movable.begin() + steps : movable.end() - steps, id);
    auto next = movable.begin();
    for (JobId& place : line) place = mayMove(place) ? *next++ : place;

    const ReplyBody reply = gateway.ask(GetParam() ? "ops" : ownerOf(id), move);
    ASSERT_EQ(std::get<Moved>(reply).position, steps + 1);
    ASSERT_TRUE(std::ranges::is_sorted(line, {}, [&](JobId each) {
      return positionOf(gateway.jobs.at({each}));
    })) << step;
  }
}

// Twenty labs of ten users each, within two departments. The labs are of all three kinds of group.
class ManyGroups : public testing::Test {
 protected:
  ManyGroups() {
    Config config{.cluster = "east"};
    for (std::uint32_t lab = 0; lab < 20; ++lab) addLab(config, lab);
    config.userGroups["most"].members = {.all = true, .excluded = {"lab3", "u7"}};
    config.userGroups["unsure"].members = {.included = {"lab0"}, .excluded = {"unknown"}};
    config.policy.userPriorities = {{"u1", 9}, {"dept0@", 5}, {"lab0@", 7}, {"default", 2}};
    config.limits = {
        {.keyword = "MAX_JOBS", .max = 50, .users = {.names = {.included = {"dept0"}}}},
        {.keyword = "MAX_JOBS", .max = 4, .users = {.names = {.included = {"lab1"}}, .each = true}},
        {.keyword = "MAX_JOBS", .max = 8, .users = {.each = true, .exceptUsers = {"u0"}}}};
    rules.config = std::make_shared<const Config>(std::move(config));
  }

  void addLab(Config& config, std::uint32_t lab) {
    const std::string name = fmt::format("lab{}", lab);
    Group group{.name = name, .external = lab % 3 == 2, .gid = {100 + lab}};
    for (std::uint32_t nth = 0; nth < 10; ++nth) {
      Account account{.name = fmt::format("u{}", 10 * lab + nth)};
      if (lab % 3 == 1 && nth % 2 == 0) {
        account.groups = {group.gid};
      } else {
        group.members.push_back(account.name);
      }
      rules.directory.remember(account);
      counts.users[account.name].pending = 1;
    }
    if (lab % 3 == 0) config.userGroups[name].members.included = group.members;
    if (lab % 3 == 2) config.userGroups[name].external = true;
    if (lab % 3 != 0) rules.directory.remember(group);
    config.userGroups[fmt::format("dept{}", lab / 10)].members.included.push_back(name);
  }

  Rules rules;
  JobCounts counts;
};

TEST_F(ManyGroups, HaveTheMembersThatTheDirectoryGivesThem) {
  GroupMembers members(rules, rules.directory.accountNames());
  for (const char* name : {"dept0", "dept1", "lab0", "lab1", "lab1/", "lab2", "most", "unsure",
                           "u5", "u5/", "unknown"}) {
    GroupMembers::Members wanted;
    for (std::size_t user = 0; user < members.users().size(); ++user) {
      if (rules.directory.matches(*rules.config, name, members.users()[user]).yes())
        wanted.push_back(user);
    }
    EXPECT_EQ(members.of(name), wanted) << name;
  }
}

TEST_F(ManyGroups, AreListedWithOneQuestionForEachUser) {
  GroupMembers members(rules, rules.directory.accountNames());
  for (int lab = 0; lab < 20; ++lab) EXPECT_EQ(members.of(fmt::format("lab{}", lab)).size(), 10U);
  EXPECT_EQ(members.of("dept1").size(), 100U);
  EXPECT_EQ(members.questions(), 200U);
}

TEST_F(ManyGroups, GiveEachUserAndGroupItsCapsAndPriority) {
  std::map<std::string, UserStatus> byName;
  for (const UserStatus& status : describeUsers(rules, counts, "u0", {"all"}).users)
    byName[status.name] = status;
  for (const std::string& user : rules.directory.accountNames())
    EXPECT_EQ(byName.at(user).priority, userPriority(rules, user)) << user;
  EXPECT_EQ(byName.at("u0").maxSlots, -1);
  EXPECT_EQ(byName.at("u1").maxSlots, 8);
  EXPECT_EQ(byName.at("u12").maxSlots, 4);
  EXPECT_EQ(byName.at("dept0").maxSlots, 50);
  EXPECT_EQ(byName.at("dept0").tally.pending, 100U);
  EXPECT_EQ(byName.at("most").tally.pending, 189U);
}

}  // namespace
}  // namespace ferry::test
