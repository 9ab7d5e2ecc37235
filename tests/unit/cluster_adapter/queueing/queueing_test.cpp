// What QueueingAdapter concludes from polls that the test answers one at a time.
#include <gmock/gmock.h>

#include "cluster_adapter/queueing/queueing_adapter.h"
#include "platform/host.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

using enum BackendState;

struct HandRun : BatchSystem {
  void configure(const DriverSettings& /*settings*/) override {}
  void submit(const BackendJob& /*job*/, Done done) override { submission = std::move(done); }
  void poll(KnownJobs /*known*/, std::function<void(Poll)> done) override {
    polled = std::move(done);
  }
  void cancel(const BackendJob& job, Done /*done*/) override { cancelled.push_back(job.backendId); }
  [[nodiscard]] Millis restAfterLoss() const override { return std::chrono::hours(1); }

  Done submission;
  std::function<void(Poll)> polled;
  std::vector<std::string> cancelled;
};

class Queueing : public testing::Test {
 protected:
  Queueing() {
    adapter.configure({.pollInterval = Millis(5)});
    answerPoll({});
  }

  void await(const std::function<bool()>& holds) {
    const SteadyTime deadline = steadyNow() + Seconds(60);
    while (!holds()) {
      if (steadyNow() > deadline) throw std::runtime_error("waited in vain");
      loop.runOnce(steadyNow() + Millis(5));
    }
  }

  void answerPoll(Poll poll) {
    await([&] { return system->polled != nullptr; });
    std::exchange(system->polled, nullptr)(std::move(poll));
  }

  // While a poll is under way.
  void submit(const std::string& id) {
    await([&] { return system->polled != nullptr; });
    adapter.submit({job}, [](const auto&) {});
    std::exchange(system->submission, nullptr)({.state = Pending, .backendId = id});
    answerPoll({});
    const SteadyTime ended = steadyNow();
    await([&] { return steadyNow() > ended; });
  }

  BackendStatus query() {
    std::optional<BackendStatus> status;
    adapter.query({job}, [&](const auto& statuses) { status = statuses.at(0); });
    await([&] { return status.has_value(); });
    return *status;
  }

  EventLoop loop;
  std::unique_ptr<HandRun> made = std::make_unique<HandRun>();
  HandRun* system = made.get();
  BackendCapacity capacity;
  QueueingAdapter adapter{
      loop,
      std::move(made),
      {[](const AttemptKey&) {}, [this](BackendCapacity now) { capacity = std::move(now); }}};
  BackendJob job{.key = {.origin = "east", .id = {1}}, .account = {"ann", {1000}}};
  std::string tag = attemptName(job.key);
};

TEST_F(Queueing, OnlyAPollThatBeganAfterTheSubmissionShowsAJobAbsent) {
  submit("42");
  EXPECT_EQ(query().state, Pending);
  answerPoll({});
  EXPECT_EQ(query().state, Absent);
}

TEST_F(Queueing, ASchedulerThatCannotBookOrExtendSaysSo) {
  adapter.configure({.adapter = {.queuesJobs = true}, .pollInterval = Millis(5)});
  submit("42");
  answerPoll({.jobs = {{tag, "1000", "42", Active}}, .capacity = {.abilities = {"-x", "-U"}}});
  EXPECT_THAT(capacity.abilities, testing::ElementsAre("-x"));

  std::vector<std::string> problems;
  const auto note = [&](const std::string& problem) { problems.push_back(problem); };
  adapter.extend({job}, [&](const auto& statuses) { note(statuses.at(0).problem); });
  adapter.book({.name = "r"}, note);
  adapter.book({.name = "r", .cancels = true}, note);
  EXPECT_THAT(problems, testing::IsEmpty());
  await([&] { return problems.size() == 3; });
  EXPECT_THAT(problems, testing::ElementsAre(testing::HasSubstr("cannot extend run limits"),
                                             testing::HasSubstr("cannot book reservations"), ""));
}

TEST_F(Queueing, NeitherAReusedIdNorAnOldCopyNorAnotherUsersJobIsTheJob) {
  submit("42");
  std::vector<ListedJob> rows{{"other", "1000", "42", Cancelled},
                              {tag, "1000", "41", Cancelled},
                              {tag, "1001", "43", Active}};
  answerPoll({.jobs = rows});
  EXPECT_EQ(query().state, Absent);
  rows.push_back({tag, "ann", "44", Pending, "Priority"});
  answerPoll({.jobs = rows});
  EXPECT_EQ(query().reason, "Priority");
  adapter.cancel({job}, [](const auto&) {});
  answerPoll({.jobs = rows});
  EXPECT_THAT(system->cancelled, testing::ElementsAre("44"));
}

TEST_F(Queueing, AJobThatStaysInTransitIsRemovedOnceItIsUnwanted) {
  submit("42");
  const std::vector<ListedJob> rows{
      {.tag = tag, .user = "bob", .backendId = "40", .state = Active, .inTransit = true},
      {.tag = tag, .user = "ann", .backendId = "41", .state = Active},
      {.tag = tag, .user = "ann", .backendId = "42", .state = Active, .inTransit = true}};
  for (int poll = 0; poll < 5; ++poll) answerPoll({.jobs = rows});
  adapter.forget(job.key);
  answerPoll({.jobs = rows});
  EXPECT_THAT(system->cancelled, testing::IsEmpty());
  for (int poll = 0; poll < 5; ++poll) answerPoll({.jobs = rows});
  EXPECT_THAT(system->cancelled, testing::ElementsAre("42"));
}

TEST_F(Queueing, AFailedPollMeansUnknownAndKeepsTheHostsWithNothingFree) {
  submit("42");
  answerPoll({.capacity = {.hosts = {{.hosts = 1, .slots = 4, .freeSlots = 4}}}});
  answerPoll({.problem = "down"});
  EXPECT_EQ(query().state, Unknown);
  EXPECT_EQ(capacity.problem, "down");
  EXPECT_EQ(capacity.hosts, (std::vector<HostClass>{{.hosts = 1, .slots = 4}}));
}

TEST_F(Queueing, NothingIsSubmittedForAWhileAfterARestartHasLostAJob) {
  submit("42");
  answerPoll({.problem = "down"});
  answerPoll({});
  EXPECT_EQ(query().state, Absent);
  adapter.submit({job}, [](const auto&) {});
  EXPECT_EQ(system->submission, nullptr);
  EXPECT_THAT(query().reason, testing::HasSubstr("lost jobs"));
}

TEST_F(Queueing, NorAfterAnIdHasBeenGivenOutAgain) {
  submit("42");
  job.key.id = {2};
  submit("40");
  job.key.id = {3};
  adapter.submit({job}, [](const auto&) {});
  EXPECT_EQ(system->submission, nullptr);
  EXPECT_EQ(query().state, Pending);
}

TEST_F(Queueing, AJobThatWasTurnedAwayIsSentAgainWhenOneOfItsUsersHasLeft) {
  submit("42");
  const BackendJob first = job;
  adapter.configure({.pollInterval = std::chrono::hours(1)});
  job.key.id = {2};
  adapter.submit({job}, [](const auto&) {});
  std::exchange(system->submission, nullptr)(refusedForNow("full"));
  answerPoll({.jobs = {{tag, "ann", "42", Active}}});
  EXPECT_EQ(query().state, Pending);
  EXPECT_EQ(system->submission, nullptr);
  adapter.forget(first.key);
  answerPoll({});
  ASSERT_NE(system->submission, nullptr);
  std::exchange(system->submission, nullptr)({.state = Pending, .backendId = "43"});
  EXPECT_EQ(query().backendId, "43");
}

}  // namespace
}  // namespace ferry
