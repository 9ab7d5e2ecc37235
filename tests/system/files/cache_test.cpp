// A user's bytes cross a link once, and a job holds no slot while they do.
#include <csignal>

#include "tests/support/mounts.h"
#include "tests/support/relay.h"
#include "tests/system/support/workspace_federation.h"

namespace ferry::test {
namespace {

constexpr std::uint64_t kMebibyte = 1U << 20U;

class Caching : public WorkspaceFederation {
 protected:
  [[nodiscard]] std::uint64_t bytesWithInput(const User& user, const std::string& file) const {
    const std::uint64_t before = bytesOnLink();
    user.output(
        fmt::format("bsub -K -q away -f '{0} > in' -f '{0}.sum < sum' 'cksum < in > sum' && cksum "
                    "< {0} | cmp - {0}.sum",
                    file));
    return bytesOnLink() - before;
  }

  void awaitCacheWithin(std::uint64_t bytes) const {
    awaitThat("the cache is within its bound", [&] {
      return std::stoull(east.output("du -scb west/spool/*/cache 2>&- | tail -1")) <= bytes;
    });
  }
};

TEST_F(Caching, ManyJobsOverOneFileSendItOnceAlsoAfterARestartAndUnderAnotherName) {
  ann.output(randomFile("reference", 16));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 6"}));
  startApart();
  const std::string id = ann.submit(
      "bsub -q away -J 'use[1-12]' -f 'reference >' -f 'sum.%I <' 'cksum < reference > "
      "sum.$LSB_JOBINDEX; echo >> reference; rm reference'");
  ann.output(fmt::format("bwait -w 'done({})'", id));
  EXPECT_EQ(ann.output("cat sum.* | uniq -c | xargs"), "12 " + ann.output("cksum < reference"));
  EXPECT_LT(bytesOnLink(), 17 * kMebibyte);

  west.stop(SIGKILL);
  startApart();
  ann.output("cp reference renamed");
  EXPECT_LT(bytesWithInput(ann, "renamed"), kMebibyte / 4);
}

TEST_F(Caching, ASmallEditSendsLittleInEitherDirectionAndTextIsCompressed) {
  inProject(randomFile("data", 32));
  startApart();
  EXPECT_GT(bytesToRun("true"), 32 * kMebibyte);
  inProject("{ head -c 9999999 data; echo inserted; tail -c +10000000 data; } > new; mv new data");
  EXPECT_LT(bytesToRun("cksum < data > sum"), kMebibyte / 2);
  EXPECT_EQ(inProject("cat sum"), inProject("cksum < data"));
  EXPECT_LT(bytesToRun("{ echo first; cat data; } > new; mv new data; cksum < data > sum"),
            kMebibyte / 2);
  EXPECT_EQ(inProject("cat sum"), inProject("cksum < data"));

  inProject("seq 2000000 > text");
  EXPECT_LT(bytesToRun("true"), 4 * kMebibyte);
  runAtWest(randomFile("result", 8));
  EXPECT_LT(bytesToRun("cat result > /dev/null"), kMebibyte / 2);
}

TEST_F(Caching, AnotherUsersEqualFileCrossesAgainAndTheCacheIsClosedToThem) {
  east.output(randomFile("file", 6) + "; chmod 644 file; cp file home/ann; cp file home/bob");
  startApart();
  EXPECT_GT(bytesWithInput(ann, "file"), 6 * kMebibyte);
  EXPECT_GT(bytesWithInput(bob, "file"), 6 * kMebibyte);
  EXPECT_NE(bob.run(fmt::format("ls {}/spool/{}/cache", west.envDir(), Machine::kAnnsUid)).exitCode,
            0);
}

TEST_F(Caching, ItDropsWhatWasUsedLongestAgoButNotWhatAJobNeeds) {
  set(west, "Gateway", "CACHE_GB", "0.03");
  for (const char* name : {"a", "b", "c"}) ann.output(randomFile(name, 12));
  startApart();
  for (const char* name : {"a", "b", "a", "c"}) std::ignore = bytesWithInput(ann, name);
  awaitCacheWithin(31 * kMebibyte);
  EXPECT_LT(bytesWithInput(ann, "a"), kMebibyte);
  EXPECT_GT(bytesWithInput(ann, "b"), 6 * kMebibyte);

  inProject(randomFile("data", 50));
  EXPECT_EQ(runAtWest("cksum data"), inProject("cksum data"));
  awaitCacheWithin(31 * kMebibyte);
}

TEST_F(Caching, DamageIsNoticedAndFetchedAgain) {
  inProject(randomFile("data", 6) + "; echo small > small");
  startApart();
  const std::string right = inProject("cksum data small");
  EXPECT_EQ(runAtWest("cksum data small"), right);
  awaitThat("the copy is idle",
            [&] { return east.run("ls west/spool/*/cache/*/copies/*/tree").exitCode == 0; });
  east.output(
      "for file in $(find west/spool/*/cache -type f -size +1M); do printf damage | dd of=$file "
      "bs=1 seek=999999 conv=notrunc status=none; done; "
      "echo wrong > $(ls west/spool/*/cache/*/copies/*/tree/small)");
  EXPECT_EQ(runAtWest("cksum data small"), right);
  east.output("find west/spool/*/cache east/spool/*/cache -type f | xargs truncate -s 21");
  EXPECT_EQ(runAtWest("cksum data small"), right);
}

TEST_F(Caching, DamageToManyPacksIsMendedForOneJob) {
  startApart();
  for (int file = 0; file < 8; ++file) {
    inProject(randomFile(fmt::format("data{}", file), 1));
    runAtWest("true");
  }
  awaitThat("the copy is idle",
            [&] { return east.run("ls -d west/spool/*/*/workspace").out.empty(); });
  east.output(
      "rm -r west/spool/*/cache/*/copies; for file in $(find west/spool/*/cache -type f -size "
      "+900k); do printf damage | dd of=$file bs=1 seek=800000 conv=notrunc status=none; done");
  EXPECT_EQ(runAtWest("cksum data*"), inProject("cksum data*"));
}

TEST_F(Caching, AWorkspaceThatTheSpoolHasNoRoomForWaitsWithThatReason) {
  const SmallDisk disk(west.envDir() + "/small", "size=40m,mode=755");
  set(west, "Gateway", "SPOOL_DIR", disk.path());
  inProject(randomFile("data", 30));
  startApart();
  const std::string id = send("ls");
  ann.awaitOutput("ferry why " + id, HasSubstr("spool has no room"));
  inProject("rm data");
  ann.await(id, "DONE west");
}

TEST_F(Caching, AJobHoldsNoSlotWhileItsDataTravels) {
  if (const auto why = CachingMount::whyUnavailable()) GTEST_SKIP() << *why;
  east.output("mkdir served; chown ann served");
  ann.output(
      fmt::format("cd {}; ferry workspace init; echo data > data", machine.dir() / "served"));
  const CachingMount slow(machine.dir() / "served", ann.path("slow"));
  startApart();
  const std::string id = ann.submit("cd slow; bsub -H -q away -n 2 cp data copy");
  slow.hang(true);
  ann.output("bresume " + id);
  ann.awaitOutput("ferry why " + id, HasSubstr("input files are being copied"));
  EXPECT_EQ(bob.whereRuns("-q away -n 2"), "west");
  slow.hang(false);
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.read("slow/copy"), "data\n");
}

TEST_F(Caching, BytesDoneAndToDoAreShownAndResultsFromAnotherPeerPassThoseOnACutLink) {
  Relay relay(west.port());
  set(east, "Peer", "ADDRESS", relay.address());
  set(west, "Peer", "ADDRESS", "");
  Cluster& third = addNorth();
  configureQueues({}, "normal@west normal@north");
  east.output("cp -a west-home north-home");
  startWithMounts(third, "mount --bind north-home home");
  inProject(randomFile("data", 8));
  startApart();
  relay.limit(kMebibyte / 4);
  const auto waiting = ann.spawn(
      fmt::format("cd project; script -qec \"bsub -K -q away -clusters west '{}'\" /dev/null",
                  randomFile("result", 8)));
  const auto bar = testing::ContainsRegex(R"(Copying \[#*\.+\] +[0-9]+% .* of 8)");
  awaitThat("a bar is shown", [&] { return testing::Matches(bar)(waiting->output()); });
  ann.awaitOutput("ferry why 1", testing::ContainsRegex("being copied.* done, .* to do"));
  ann.awaitOutput("bjobs -UF 1", testing::ContainsRegex("being copied.* done, .* to do"));
  relay.limit(kMebibyte);
  ann.awaitOutput("bjobs -UF 1", testing::ContainsRegex("being copied home.* done, .* to do"));
  relay.cut();
  runAtWest("echo north > other", "-clusters north");
  EXPECT_EQ(inProject("cat other"), "north\n");
  relay.limit(0);
  relay.mend();
  EXPECT_EQ(awaitEnd("1"), "DONE");
  EXPECT_EQ(inProject("wc -c < result"), "8388608\n");
}

TEST_F(Caching, ATransferGoesOnWhereItWasAndTakesUpAChange) {
  Relay relay(west.port());
  set(east, "Peer", "ADDRESS", relay.address());
  set(west, "Peer", "ADDRESS", "");
  ann.output(randomFile("big", 48));
  startApart();
  relay.limit(16 * kMebibyte);
  const std::string id = ann.submit("bsub -q away -f 'big >' -f 'sum <' 'cksum big > sum'");
  awaitThat("half has crossed", [&] { return relay.bytesCarried() > 24 * kMebibyte; });
  relay.cut();
  east.stop(SIGKILL);
  west.stop(SIGKILL);
  ann.output("echo more >> big");
  relay.mend();
  startApart();
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.read("sum"), ann.output("cksum big"));
  EXPECT_LT(relay.bytesCarried(), 64 * kMebibyte);
}

TEST_F(Caching, AJobGoesWhereItsDataIsThoughTheQueuePrefersAnotherCluster) {
  Cluster& third = addNorth();
  configureQueues({}, "normal@west normal@north+1");
  inProject(randomFile("data", 100));
  east.output("cp -a west-home north-home");
  startWithMounts(third, "mount --bind north-home home");
  startApart();
  runAtWest("true", "-clusters west");
  ann.awaitOutput("cd project; ferry workspace status",
                  AllOf(testing::ContainsRegex("west .*100 M of 100 M"),
                        testing::ContainsRegex("north .*nothing yet")));
  const std::string id = send("true");
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.whereRuns("-q away"), "north");
}

}  // namespace
}  // namespace ferry::test
