// A name service or a mount that does not answer delays only those who need it.
#include <fmt/core.h>

#include <filesystem>

#include "platform/host.h"
#include "tests/support/mounts.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class SlowNames : public RootFederation {
 protected:
  static void startGated(Cluster& cluster) {
    cluster.start(fmt::format(
        "SLOW_NAMES=$PWD/stalled ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD={} exec ferryd",
        shellWord(programDir() + "/libslow_names.so")));
  }
  void stall() const { writeFile(machine.dir() / "stalled", ""); }
  void resume() const { std::filesystem::remove(machine.dir() / "stalled"); }
};

TEST_F(SlowNames, HoldUpNoKnownUserNoRestartAndNoReconfiguration) {
  constexpr uid_t kCrowd = 200;
  machine.addCrowd(kCrowd);
  std::string crowd;
  for (uid_t user = 1; user <= kCrowd; ++user) crowd += fmt::format(" user{}", user);
  // Ann is let in only if each of those names is known not to be a group of hers.
  east.write("lsb.users",
             section("UserGroup", {"GROUP_NAME GROUP_MEMBER", "crowd (" + crowd + ")"}));
  configureQueues({"USERS = all ~crowd"});
  for (Cluster* cluster : {&west, &east}) startGated(*cluster);
  start();
  ASSERT_EQ(ann.whereRuns("-q away"), "west");
  const GatedJob running = ann.startGated("west", "-q away");

  stall();
  const auto newcomer = bob.spawn("bsub -K true");
  reconfigure(east);
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  for (Cluster* cluster : {&west, &east}) {
    EXPECT_EQ(cluster->stop(SIGTERM), 0);
    startGated(*cluster);
  }
  EXPECT_EQ(ann.whereRuns("-q away -o out"), "west");
  running.release();
  ann.await(running.id, "DONE west");
  EXPECT_FALSE(newcomer->wait(0));

  resume();
  EXPECT_EQ(demo::finish(*newcomer).exitCode, 0);
}

class HungMount : public RootFederation {
 protected:
  void SetUp() override {
    RootFederation::SetUp();
    if (const auto why = CachingMount::whyUnavailable()) GTEST_SKIP() << *why;
    if (IsSkipped()) return;
    ann.output("mkdir served && touch served/in && echo healthy > in");
    mount.emplace(ann.path("served"), ann.path("nfs"));
    set(west, "Gateway", "SLOTS", "40");
    startWestWithoutSharedFiles();
    start();
  }

  [[nodiscard]] std::string inState(const std::string& state) const {
    return fmt::format("bjobs -a -noheader -J hung -o stat | grep -c {}", state);
  }

  std::optional<CachingMount> mount;
};

// Work on a path is given up after 30 s, so jobs that are still unfinished show that the healthy
// one did not wait for that.
TEST_F(HungMount, DeliveriesToItHoldUpNoOtherJobOfTheSameUserAndNoRestart) {
  mount->hang(true);
  ann.output("bsub -q away -J 'hung[1-24]' -o nfs/%I/out echo late");
  ann.at(west).awaitOutput("bjobs -a -u all -noheader -o stat | grep -c DONE", "24\n");
  ann.output("bsub -K -q away -o before echo healthy");
  EXPECT_EQ(ann.line(inState("RUN")), "24");
  EXPECT_EQ(east.stop(SIGTERM), 0);
  start();
  ann.output("bsub -K -q away -o after echo healthy");
  EXPECT_EQ(ann.line(inState("RUN")), "24");
  EXPECT_THAT(ann.read("after"), HasSubstr("healthy"));
  mount->hang(false);
  ann.awaitOutput(inState("DONE"), "24\n");
}

TEST_F(HungMount, InputsFromItHoldUpNoOtherJobOfTheSameUser) {
  const std::string held = ann.submit("bsub -H -q away -J 'hung[1-16]' -f 'nfs/in > in' cat in");
  mount->hang(true);
  ann.output("bresume " + held);
  ann.output("bsub -K -q away -o out -f 'in > in' cat in");
  EXPECT_THAT(ann.read("out"), HasSubstr("healthy"));
  EXPECT_EQ(ann.line(inState("PEND")), "16");
  mount->hang(false);
  ann.awaitOutput(inState("DONE"), "16\n");
}

TEST_F(HungMount, InputsOfSeveralUsersFromItHoldUpNobodyElse) {
  std::vector<std::pair<const User*, std::string>> held;
  ann.output("chmod a+rx . served && chmod a+r served/in");
  for (const User* user : {&ann, &bob, &cat}) {
    held.emplace_back(
        user, user->submit(fmt::format("bsub -H -q away -J 'hung[1-12]' -f '{} > in' cat in",
                                       ann.path("nfs/in"))));
  }
  mount->hang(true);
  for (const auto& [user, id] : held) user->output("bresume " + id);
  ops.output("echo healthy > in && bsub -K -q away -o out -f 'in > in' cat in");
  EXPECT_THAT(ops.read("out"), HasSubstr("healthy"));
  for (const auto& [user, id] : held) EXPECT_EQ(user->line(inState("PEND")), "12");
  mount->hang(false);
  for (const auto& [user, id] : held) user->awaitOutput(inState("DONE"), "12\n");
}

}  // namespace
}  // namespace ferry::test
