// Each fault is planted, and the doctor must name it and its remedy.
#include <fmt/core.h>

#include "gateway/config/keys.h"
#include "platform/reserved_port.h"
#include "platform/text.h"
#include "schema/wire/codec.h"
#include "tests/system/support/federation.h"
#include "tests/system/support/mock_peer.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

class Doctor : public Federation {
 protected:
  // Both are regular expressions.
  static Text names(const std::string& fault, const std::string& remedy) {
    return ContainsRegex(fmt::format("FAULT  [^\n]*{}[^\n]*\n +-> [^\n]*{}", fault, remedy));
  }

  // Waits, since the gateway may need a moment to notice.
  static void expectFault(const User& user, const std::string& fault, const std::string& remedy,
                          const std::string& options = "") {
    user.awaitOutput("ferry doctor " + options + "; echo exit $?",
                     AllOf(names(fault, remedy), HasSubstr("exit 1")));
  }
};

TEST_F(Doctor, FindsNoFaultInASoundSiteAndProvesEachRoute) {
  start();
  const std::string report = ann.output("ferry doctor --probe");
  EXPECT_THAT(report,
              AllOf(HasSubstr("ok     The link to west is up"), HasSubstr("No fault found")));
  for (const char* route : {"normal for east", "normal for west", "away for west"})
    EXPECT_THAT(report, HasSubstr(fmt::format("queue {} ran as {} on host", route, ann.name())));
  EXPECT_THAT(report, Not(HasSubstr("away for east")));
}

TEST_F(Doctor, NamesAGatewayThatIsAwayAndAPeerThatCannotBeReached) {
  expectFault(ann, "is not responding", "systemctl start ferryd");
  east.start();
  expectFault(ann, "link to west is down: cannot connect", "start its gateway");
}

TEST_F(Doctor, NamesAWrongKeyAtBothEnds) {
  set(west, "Peer", "KEY", toHex(conf::makeKeyPair().publicKey));
  west.start();
  east.start();
  expectFault(ann, "link to west is down.*refused our key", "give west the KEY");
  expectFault(ann.at(west), "link to east is down.*KEY", "ferry card");
}

TEST_F(Doctor, NamesAWrongKeyOfAPeerThatDialsIn) {
  set(east, "Peer", "ADDRESS", "");
  set(east, "Peer", "KEY", toHex(conf::makeKeyPair().publicKey));
  west.start();
  east.start();
  expectFault(ann, "link to west is down", "KEY first; lately .* which no Peer section has");
}

TEST_F(Doctor, NamesQueuesThatDoNotMatch) {
  configureQueues({}, "normal@west other@west normal@south");
  start();
  expectFault(ann, "SNDJOBS_TO = other@west", "give queue other RCVJOBS_FROM = east");
  expectFault(ann, "normal@south, but that cluster has no Peer section", "ferry card");
}

TEST_F(Doctor, NamesAPeersClockAndItsRelease) {
  east.start();
  MockPeer peer(west, east);
  peer.clockAhead = std::chrono::hours(1);
  peer.greet();
  expectFault(ann, "clock of west is 3[56].. s ahead", "time server");
  EXPECT_THAT(ann.run("ferry doctor").out, HasSubstr("note   west runs release 0.2.0"));
}

TEST_F(Doctor, APeerOneVersionAheadGetsJobsAndOneFurtherIsNamedAndLosesNone) {
  set(east, "Peer", "ADDRESS", "");
  east.start();
  const std::string id = ann.submit("bsub -q away true");
  MockPeer peer(west, east);
  peer.sendBytes(
      encode(Frame{.version = kPeerProtocolVersion + 1,
                   .body = Hello{.cluster = "west", .newestVersion = kPeerProtocolVersion + 2}}));
  expectFault(ann,
              fmt::format("speaks version {} of the protocol, and this gateway version {}",
                          kPeerProtocolVersion + 2, kPeerProtocolVersion),
              "one version of the protocol at a time");
  EXPECT_EQ(ann.fields(id, "stat forward_cluster"), "PEND -");

  peer.version = kPeerProtocolVersion;
  peer.newestVersion = kPeerProtocolVersion + 1;
  peer.greet();
  EXPECT_EQ(std::to_string(peer.takeJob().key.id.value), id);
}

TEST_F(Doctor, NamesFileModes) {
  start();
  east.output(
      "chmod 666 east/lsb.queues && chmod 755 east/state/store && chmod 644 east/ferry.key");
  east.output("chmod 1777 east");
  // Only the gateway's own user gets the key checked.
  const Outcome outcome = east.run("ferry doctor");
  EXPECT_EQ(outcome.exitCode, 1);
  EXPECT_THAT(outcome.out, AllOf(names("lsb.queues has mode 0666", "chmod o-w "),
                                 names("east has mode 1777", "chmod o-w "),
                                 names("store has mode 0755", "chmod go-rwx "),
                                 names("ferry.key.*mode 0644.*chmod 600", "mend that")));
}

TEST_F(Doctor, NamesTheModesOfAnIncludedFileThoughItIsEmptyAndOfItsFolder) {
  east.write("site.queues", "#INCLUDE \"more/later.queues\"\n");
  east.output(R"(cd east && echo '#INCLUDE "site.queues"' >> lsb.queues &&
                 mkdir -m 777 more && install -m 666 /dev/null more/later.queues)");
  start();
  expectFault(ann, "later.queues has mode 0666", "chmod o-w ");
  expectFault(ann, "more has mode 0777", "chmod o-w ");
}

TEST_F(Doctor, NamesALowDiskAndAnAddressInUse) {
  set(east, "Gateway", "MIN_FREE_MB", "2000000000");
  set(east, "Gateway", "HTTP", fmt::format("127.0.0.1:{}", east.port()));
  start();
  expectFault(ann, "disk of STATE_DIR", "free some space");
  expectFault(ann, "HTTP is not served.*in use", "badmin reconfig");
}

TEST_F(Doctor, NamesTheBackEndsMissingCommands) {
  set(east, "Gateway", "SLOTS", "");
  set(east, "Gateway", "ADAPTER", "slurm");
  set(east, "Gateway", "BACKEND_BINDIR", machine.dir().path());
  start();
  expectFault(ann, "does not find the back end's sbatch, squeue", "BACKEND_BINDIR");
  expectFault(ann, "scheduler does not answer", "bring the cluster.s scheduler up");
}

TEST_F(Doctor, AProbeNamesARunnerThatIsMissingAndLeavesNoJob) {
  set(west, "Gateway", "RUNNER", "/nowhere/ferry-runner");
  start();
  expectFault(ann, "queue away for west (did not start|failed)", "", "--probe");
  ann.awaitOutput("bjobs 2>&1", HasSubstr("No unfinished job"));
}

TEST_F(Doctor, AProbeNamesARouteWhoseHostsCanRunNothing) {
  set(west, "Gateway", "SLOTS", "0");
  start();
  expectFault(ann, "queue normal for west is refused: Too many processors", "at west, check SLOTS",
              "--probe");
}

TEST_F(Doctor, AProbePassesAGatewayThatOnlyForwards) {
  set(east, "Gateway", "SLOTS", "0");
  start();
  EXPECT_THAT(ann.output("ferry doctor --probe"),
              HasSubstr("note   A job of queue normal for east is refused"));
}

TEST_F(Doctor, AProbeOnlyNotesARouteThatIsClosedToTheUser) {
  configureQueues({"FWD_USERS = nobody"});
  start();
  EXPECT_THAT(ann.output("ferry doctor --probe"),
              HasSubstr("note   A job of queue away for west is refused"));
}

TEST_F(Doctor, AProbeGivesUpOnABusyCluster) {
  start();
  ann.startGated("-");
  expectFault(ann, "queue normal for east did not start", "--wait", "--probe --wait 1");
}

TEST_F(Doctor, AProbeNamesADrain) {
  start();
  east.output("ferry drain");
  expectFault(ann, "queue away for west did not start: The gateway is drained", "ferry resume",
              "--probe");
}

using DoctorWithAccounts = RootFederation;

TEST_F(DoctorWithAccounts, NamesIncludedSettingsThatUsersCannotRead) {
  east.output(R"(cd east && echo '#INCLUDE "site.conf"' >> lsf.conf &&
                 install -m 600 /dev/null site.conf)");
  start();
  EXPECT_THAT(east.run("ferry doctor").out,
              HasSubstr("site.conf has mode 0600, so users cannot get at it"));
}

TEST_F(DoctorWithAccounts, AProbeNamesAnAccountThatThePeerRefuses) {
  set(west, "Peer", "USERS", "bob");
  start();
  const Outcome outcome = ann.run("ferry doctor --probe");
  EXPECT_EQ(outcome.exitCode, 1);
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("FAULT  A job of queue away for west did not start: Permission denied"));
  EXPECT_THAT(readFile(west.logFile()),
              ContainsRegex("refused job [0-9]+@east: Permission denied"));
}

}  // namespace
}  // namespace ferry::test
