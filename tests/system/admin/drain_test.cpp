// Taking a peer or a gateway out of service, and changing peers and keys, while jobs run.
#include <fmt/core.h>

#include "tests/system/support/login_federation.h"

namespace ferry::test {
namespace {

using Draining = Federation;
using DrainingRights = RootFederation;
using Rekeying = Federation;
using RekeyingForLogins = LoginFederation;

TEST_F(Draining, APeerGetsNoNewJobAlsoAfterARestartWhileItsRunningOneEnds) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 5"}));
  start();
  const GatedJob running = ann.startGated("west", "-q away -n 2");
  const GatedJob waiting = ann.submitGated("-q away");
  ann.await(waiting.id, "PEND west");
  EXPECT_THAT(east.output("ferry drain west"), HasSubstr("Peer <west> is drained."));
  ann.await(waiting.id, "PEND -");
  east.stop(SIGKILL);
  start();
  ann.awaitReason(waiting.id, "The remote cluster is drained");
  EXPECT_THAT(ann.output("ferry status"), HasSubstr("west: drained, until `ferry resume west`"));
  EXPECT_EQ(ann.whereRuns(), "-");

  const auto drained = east.spawn("ferry drain --wait west");
  awaitThat("it counts", [&] { return drained->output().find("1 job(s)") != std::string::npos; });
  EXPECT_THAT(drained->output(), Not(HasSubstr("None is left")));
  running.release();
  EXPECT_THAT(demo::finish(*drained).out, HasSubstr("None is left"));
  EXPECT_EQ(ann.fields(running.id, "stat"), "DONE");
  EXPECT_EQ(waiting.runs(), "");

  EXPECT_EQ(east.output("ferry resume west"), "Peer <west> is resumed.\n");
  waiting.letEnd();
  EXPECT_EQ(waiting.runs(), "west\n");
  EXPECT_THAT(readFile(east.logFile()), AllOf(HasSubstr("drains west"), HasSubstr("resumes west")));
}

TEST_F(Draining, AGatewayKeepsWhatIsSubmittedAndStartsNothing) {
  start();
  EXPECT_THAT(east.output("ferry drain --wait"), HasSubstr("None is left"));
  const GatedJob home = ann.submitGated();
  const GatedJob abroad = ann.submitGated("-q away");
  east.stop(SIGKILL);
  start();
  for (const GatedJob& job : {home, abroad}) ann.awaitReason(job.id, "The gateway is drained");
  east.output("ferry resume");
  ann.await(home.id, "RUN -");
  ann.await(abroad.id, "RUN west");
}

TEST_F(Draining, AnExecutorTellsTheOriginWhy) {
  start();
  for (const auto& [peer, reason] : {std::pair("", "The remote gateway is drained"),
                                     std::pair(" east", "has drained this cluster")}) {
    west.output(fmt::format("ferry drain{}", peer));
    const std::string id = ann.submit("bsub -q away true");
    ann.awaitReason(id, reason);
    EXPECT_THAT(ann.output("ferry why " + id),
                HasSubstr(fmt::format("`ferry resume{}` there", peer)));
    west.output(fmt::format("ferry resume{}", peer));
    ann.await(id, "DONE west");
  }
}

TEST_F(Draining, ADrainedPeerShowsAsClosedWhicheverSideDrainedIt) {
  start();
  const std::string flow = "bclusters | grep 'send.*west' | grep -ow 'ok\\|reject' | sort -u";
  const std::string hosts = "bhosts -w west | grep -ow 'ok\\|closed[_A-Za-z]*' | cut -c 1-6";
  for (const auto& [cluster, peer] : {std::pair(&east, " west"), std::pair(&west, "")}) {
    cluster->output(fmt::format("ferry drain{}", peer));
    ann.awaitOutput(flow, "reject\n");
    EXPECT_EQ(ann.output(hosts), "closed\n");
    EXPECT_THAT(ann.output("ferry status"), HasSubstr("west: drained"));
    cluster->output(fmt::format("ferry resume{}", peer));
    ann.awaitOutput(flow, "ok\n");
    EXPECT_EQ(ann.output(hosts), "ok\n");
  }
}

TEST_F(Draining, AnExecutorWaitsUntilTheOutputIsHome) {
  start();
  const std::string id = ann.submit(
      "bsub -q away -o large 'until [ -e go ]; do sleep 0.1; done; head -c 100000000 /dev/zero'");
  ann.await(id, "RUN west");
  const auto drained = west.spawn("ferry drain --wait east");
  awaitThat("it counts", [&] { return drained->output().find("1 job(s)") != std::string::npos; });
  ann.output("touch go");
  EXPECT_THAT(demo::finish(*drained).out, HasSubstr("None is left"));
  west.stop(SIGKILL);
  ann.await(id, "DONE west");
  EXPECT_GE(std::stoull(ann.line("stat -c %s large")), 100'000'000U);
}

TEST_F(Draining, ResumingSaysWhatIsStillDrained) {
  start();
  east.output("ferry drain && ferry drain west");
  EXPECT_EQ(east.output("ferry resume"),
            "The gateway is resumed.\nPeer <west> is still drained.\n");
}

TEST_F(DrainingRights, ARefusalChangesNothing) {
  start();
  expectRefused(ann.run("ferry drain"), "User permission denied", 1);
  expectRefused(east.run("ferry drain wets"), "wets: No such peer", 1);
  expectRefused(east.run("ferry drain ''"), "the name is empty", 2);
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(Rekeying, NeedsNoRestartAndLosesNoJob) {
  start();
  const GatedJob running = ann.startGated("west", "-q away");
  const std::string oldKey = readFile(west.envDir() + "/ferry.pub");
  const std::string said = west.output("ferry rekey");
  const std::string key = readFile(west.envDir() + "/ferry.pub");
  EXPECT_THAT(said, AllOf(HasSubstr("KEY = " + key), HasSubstr("uses it now")));
  EXPECT_NE(key, oldKey);
  EXPECT_EQ(readFile(west.envDir() + "/ferry.pub.old"), oldKey);
  EXPECT_EQ(west.output("stat -c %a west/ferry.key west/ferry.key.old"), "600\n600\n");
  expectRefused(west.run("ferry rekey"), "the key that the peers still know", 1);

  ann.awaitOutput("bclusters", HasSubstr("disc"));
  running.letEnd();
  const GatedJob waiting = ann.submitGated("-q away");
  ann.awaitReason(waiting.id, "disconnected");

  set(east, "Peer", "KEY", key.substr(0, key.size() - 1));
  reconfigure(east);
  ann.await(running.id, "DONE west");
  waiting.letEnd();
  EXPECT_EQ(running.runs() + waiting.runs(), "west\nwest\n");
  EXPECT_EQ(occurrences(readFile(west.logFile()), "is ready"), 1U);
}

TEST_F(RekeyingForLogins, ALoginNodeWithTheNewKeyIsServed) {
  start();
  east.output("ferry rekey");
  configureLogin();
  EXPECT_THAT(ann.output(atLogin("lsid")), HasSubstr("east"));
}

TEST_F(Rekeying, AStoppedGatewaysServerSectionFollows) {
  east.output(
      fmt::format(R"(printf 'Begin Server\nADDRESS = 127.0.0.1:{}\nKEY = %s\nEnd Server\n' )"
                  "$(cat east/ferry.pub) >> east/ferry.conf",
                  east.port()));
  writeFile(machine.dir() / "kept.conf", "# Ours is " + readFile(east.envDir() + "/ferry.pub") +
                                             readFile(east.envDir() + "/ferry.conf"));
  east.output("ln -sf ../kept.conf east/ferry.conf");
  EXPECT_THAT(east.output("ferry rekey"), HasSubstr("is not running"));
  EXPECT_THAT(east.output("test -L east/ferry.conf && ferry check"), HasSubstr("is usable"));
}

TEST_F(Rekeying, OneThatFailsChangesNothingAndCanBeRepeated) {
  const std::string key = readFile(east.envDir() + "/ferry.key");
  east.output("mkdir east/ferry.pub.new");
  expectRefused(east.run("ferry rekey"), "ferry.pub.new", 1);
  EXPECT_EQ(readFile(east.envDir() + "/ferry.key"), key);
  east.output("rmdir east/ferry.pub.new && ferry rekey");
  EXPECT_EQ(readFile(east.envDir() + "/ferry.key.old"), key);
}

TEST_F(Draining, APeerIsAddedAndAnotherRemovedWithNoRestart) {
  start();
  const GatedJob atWest = ann.startGated("west", "-q away");
  addNorth().start();
  configureQueues({}, "normal@west+1 normal@north");
  reconfigure(east);
  east.output("ferry drain west");
  EXPECT_EQ(ann.whereRuns("-q away"), "north");

  atWest.release();
  east.output("ferry drain --wait west");
  east.output(
      R"(sed -i -z 's/Begin Peer\nCLUSTER *= west\n[^\n]*\n[^\n]*\n[^\n]*\nEnd Peer//' east/ferry.conf)");
  configureQueues({}, "normal@north");
  reconfigure(east);
  EXPECT_THAT(ann.output("ferry status"), Not(HasSubstr("west")));
  EXPECT_EQ(ann.fields(atWest.id, "stat"), "DONE");
  EXPECT_EQ(occurrences(readFile(east.logFile()), "is ready"), 1U);
}

}  // namespace
}  // namespace ferry::test
