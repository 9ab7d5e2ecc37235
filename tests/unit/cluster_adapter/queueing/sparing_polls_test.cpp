// How often QueueingAdapter asks a scheduler that has SparingPolls.
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

#include "cluster_adapter/queueing/queueing_adapter.h"
#include "cluster_adapter/spool_layout.h"
#include "platform/host.h"
#include "tests/support/temp_dir.h"

namespace ferry {
namespace {

// It keeps every job pending, and notes `p` for each poll and `l` for each listing.
struct SparedScheduler : BatchSystem, SparingPolls {
  explicit SparedScheduler(EventLoop& itsLoop) : loop(itsLoop) {}

  void configure(const DriverSettings& /*settings*/) override {}
  void submit(const BackendJob& job, Done done) override {
    const std::string id = std::to_string(job.key.id.value);
    rows.push_back({attemptName(job.key), "ann", id, BackendState::Pending});
    loop.post([done, id] { done({.state = BackendState::Pending, .backendId = id}); });
  }
  void poll(KnownJobs /*known*/, std::function<void(Poll)> done) override {
    asked += 'p';
    loop.post([this, done] { done({.jobs = rows, .capacity = capacity()}); });
  }
  void listJobs(std::function<void(Poll)> done) override {
    asked += 'l';
    loop.post([this, done] { done({.jobs = rows}); });
  }
  void cancel(const BackendJob& job, Done /*done*/) override { cancelled.push_back(job.backendId); }
  bool release(const std::string& /*tag*/) override { return ++released > 0; }
  [[nodiscard]] BackendCapacity capacity() const override {
    return {.hosts = {{.hosts = 1, .slots = 9, .freeSlots = released}}};
  }
  SparingPolls* sparingPolls() override { return this; }

  EventLoop& loop;
  std::vector<ListedJob> rows;
  std::string asked;
  std::vector<std::string> cancelled;
  std::uint32_t released = 0;
};

class SparedQueueing : public testing::Test {
 protected:
  void await(const std::function<bool()>& holds) {
    const SteadyTime deadline = steadyNow() + Seconds(60);
    while (!holds()) {
      if (steadyNow() > deadline) throw std::runtime_error("waited in vain");
      loop.runOnce(steadyNow() + Millis(5));
    }
  }

  BackendJob submit() {
    const BackendJob job{.key = {.origin = "east", .id = {++lastId}}, .account = {"ann", {1000}}};
    bool answered = false;
    adapter.submit({job}, [&](const auto&) { answered = true; });
    await([&] { return answered; });
    return job;
  }

  const test::TempDir dir;
  EventLoop loop;
  std::unique_ptr<SparedScheduler> made = std::make_unique<SparedScheduler>(loop);
  SparedScheduler* system = made.get();
  BackendCapacity capacity;
  std::vector<AttemptKey> changed;
  QueueingAdapter adapter{loop,
                          std::move(made),
                          {[this](const AttemptKey& key) { changed.push_back(key); },
                           [this](BackendCapacity now) { capacity = std::move(now); }}};
  std::uint32_t lastId = 0;
};

TEST_F(SparedQueueing, AStreamOfJobsAddsAtMostOneListingBetweenTwoPolls) {
  adapter.configure({.pollInterval = Millis(400)});
  while (std::ranges::count(system->asked, 'l') < 2 && system->asked.size() < 50) submit();
  EXPECT_THAT(system->asked, testing::MatchesRegex("p+lp+l"));
}

TEST_F(SparedQueueing, ACancellationAndAnEndNeedNoPoll) {
  adapter.configure({.pollInterval = std::chrono::hours(1)});
  const BackendJob ended = submit();
  adapter.forget(ended.key);
  await([&] { return capacity.estimated; });
  EXPECT_EQ(capacity.hosts.at(0).freeSlots, 1);
  adapter.cancel({submit()}, [](const auto&) {});
  EXPECT_THAT(system->cancelled, testing::ElementsAre("2"));
  await([&] { return capacity.hosts.at(0).freeSlots == 2; });
  EXPECT_EQ(system->asked, "p");
}

TEST_F(SparedQueueing, NewsInTheSpoolIsPassedOnAndRemoved) {
  adapter.configure({.spoolDir = dir.path(), .pollInterval = std::chrono::hours(1)});
  const std::string news = pathIn(dir.path(), kNewsFolder);
  const BackendJob job = submit();
  await([&] { return std::filesystem::exists(news); });
  for (const std::string& tag : {std::string("unknown"), attemptName(job.key)})
    std::filesystem::create_symlink("changed", pathIn(news, tag + "+1f"));
  await([&] { return !changed.empty() && std::filesystem::is_empty(news); });
  EXPECT_EQ(changed, std::vector{job.key});
}

TEST_F(SparedQueueing, ANewsFolderThatUsersCannotWriteToIsOpenedToThem) {
  if (::geteuid() != 0) GTEST_SKIP() << "only a gateway that is root serves other users";
  namespace fs = std::filesystem;
  const std::string news = pathIn(dir.path(), kNewsFolder);
  fs::create_directory(news);
  fs::permissions(news, fs::perms::owner_all);
  adapter.configure({.spoolDir = dir.path(), .pollInterval = std::chrono::hours(1)});
  submit();
  await([&] { return fs::status(news).permissions() != fs::perms::owner_all; });
  EXPECT_EQ(fs::status(news).permissions(), fs::perms{01733});
}

}  // namespace
}  // namespace ferry
