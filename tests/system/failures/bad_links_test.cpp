// Links that are slow, go silent or flap. tests/bench/slow_link.cpp measures their speeds.
#include <fmt/core.h>

#include "schema/bounds.h"
#include "tests/support/relay.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using bounds::kKiB;

// Only east dials, through the relay.
class BadLink : public Federation {
 protected:
  BadLink() {
    set(east, "Peer", "ADDRESS", relay.address());
    set(west, "Peer", "ADDRESS", "");
    set(west, "Gateway", "SLOTS", "32");
  }

  // At 16 KiB/s, a bound on bytes is a bound on the time that a message waits.
  void expectKillPassesWhileTheLinkIsFull(const GatedJob& victim) const {
    constexpr std::size_t kFiveSeconds = 5 * kSlow;
    const std::size_t idle = relay.bytesCarried();
    awaitThat("the link is busy", [&] { return relay.bytesCarried() > idle + 2 * kSlow; });
    const std::size_t before = relay.bytesCarried();
    ann.output("bkill -s KILL " + victim.id);
    ann.await(victim.id, "EXIT west");
    EXPECT_LT(relay.bytesCarried() - before, kFiveSeconds);
    EXPECT_LT(relay.mostBytesWaiting(), 2 * kSlow);
    for (const Cluster* cluster : {&east, &west})
      EXPECT_THAT(readFile(cluster->logFile()), Not(HasSubstr("is down")));
  }

  static constexpr std::size_t kSlow = 16 * kKiB;
  Relay relay{west.port()};
};

TEST_F(BadLink, AKillPassesTheOutputOfManyJobsWhichAllArrives) {
  start();
  const GatedJob victim = ann.startGated("west", "-q away");
  relay.limit(kSlow);
  ann.output("bsub -q away -J 'big[1-24]' 'yes | head -c 300000'");
  expectKillPassesWhileTheLinkIsFull(victim);
  relay.limit(0);
  ann.awaitOutput("bjobs -a -noheader -o stat | grep -c DONE", "24\n");
  // No chunk was sent twice, and little else.
  EXPECT_LT(relay.bytesCarried(), 24 * 300'000 * 11 / 10);
}

TEST_F(BadLink, AKillPassesLargeScriptsAndEnvironments) {
  start();
  const GatedJob victim = ann.startGated("west", "-q away");
  relay.limit(kSlow);
  ann.output(R"sh((echo true; yes '# padding' | head -c 500000) | bsub -q away -H
                  for i in $(seq 8); do PAD=$i$(printf %030000d 0) bsub -q away -H true; done
                  bresume 0 || true)sh");
  expectKillPassesWhileTheLinkIsFull(victim);
  relay.limit(0);
  ann.awaitOutput("bjobs -a -noheader -o stat | grep -c DONE", "9\n");
}

TEST_F(BadLink, ASilentConnectionIsDialledAgainAndNamed) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  const std::size_t connections = relay.connectionsAccepted();
  relay.silence();
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(relay.connectionsAccepted(), connections + 1);
  EXPECT_THAT(readFile(east.logFile()), HasSubstr("carried nothing for 12 seconds"));
  EXPECT_THAT(east.run("ferry doctor").out,
              AllOf(HasSubstr("carried nothing"), HasSubstr("firewalls")));
}

TEST_F(BadLink, AGatewayThatStoodStillBlamesItsOwnHost) {
  start();
  ::kill(east.pid(), SIGSTOP);
  awaitThat("west has given up",
            [&] { return occurrences(readFile(west.logFile()), "is down") > 0; });
  ::kill(east.pid(), SIGCONT);
  ann.awaitOutput("ferry doctor || true",
                  AllOf(HasSubstr("east stood still"), HasSubstr("this host's load and memory")));
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(BadLink, ASecondGatewayWithAPeersKeyIsNamed) {
  start();
  Cluster twin(machine.binDir(), machine.dir().path(), "twin", 1);
  east.output(
      "cp east/ferry.key east/ferry.pub twin/ && sed -i 's/^CLUSTER .*/CLUSTER = east/' "
      "twin/ferry.conf");
  twin.trust(west);
  twin.start();
  awaitThat("the doctor names it", [&] {
    const Outcome doctor = west.run("ferry doctor");
    return doctor.exitCode != 0 && doctor.out.find("stop the second gateway") != std::string::npos;
  });
  EXPECT_THAT(readFile(west.logFile()), HasSubstr("was in use"));
  EXPECT_EQ(twin.stop(SIGTERM), 0);
}

}  // namespace
}  // namespace ferry::test
