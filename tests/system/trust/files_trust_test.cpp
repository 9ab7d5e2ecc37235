// What a peer with a bug can and cannot do to users' files.
#include "tests/system/support/mock_peer.h"

namespace ferry::test {
namespace {

// A mock takes north's place, and east's queues send only there.
class PeersAndFiles : public Federation {
 protected:
  PeersAndFiles() {
    addNorth();
    configureQueues({}, "normal@north");
    east.start();
    peer.emplace(*north, east);
    ann.output("echo data > in; echo mine > out");
  }

  std::optional<MockPeer> peer;
};

TEST_F(PeersAndFiles, OnlyTheExecutorReadsAnInputAndOnlyBeforeTheStart) {
  ann.output("bsub -q away -f 'in >' -f 'out <' true");
  peer->greet();
  const AttemptKey key = peer->takeJob().key;
  EXPECT_EQ(peer->read(key, Part::CopyIn, 0).bytes, "data\n");
  EXPECT_NE(peer->read(key, Part::CopyIn, 1).problem, "");
  EXPECT_NE(peer->read(key, Part::CopyIn, 2).problem, "");
  EXPECT_NE(peer->read(key, Part::Input).problem, "");

  MockPeer bystander(west, east);
  bystander.greet();
  EXPECT_NE(bystander.read(key, Part::CopyIn).problem, "");
  peer->deliver(Report{key, {.phase = Phase::Running}});
  EXPECT_NE(peer->read(key, Part::CopyIn).problem, "");
}

TEST_F(PeersAndFiles, AJobThatOnlyThePeerKnowsTouchesNoFile) {
  const JobClass jobClass{
      .user = ann.name(), .queue = "away", .project = "default", .tasks = 1, .copiesFiles = true};
  const AttemptKey key{"east", {5}, {40}, 0, {1}};
  peer->greet({{.key = key,
                .spec = {.jobClass = std::make_shared<JobClass>(jobClass), .token = {1}},
                .details = JobDetails{.command = "true",
                                      .submitDir = machine.home("ann"),
                                      .input = "in",
                                      .copies = {{"out", "out", true, true}}},
                .queue = "normal",
                .execution = {.phase = Phase::Starting}}});
  peer->deliver(Inquiry{});
  ann.await("40", "PEND north");
  EXPECT_NE(peer->read(key, Part::Input).problem, "");
  EXPECT_NE(peer->read(key, Part::CopyIn).problem, "");
  peer->deliver(Report{key,
                       {.phase = Phase::Ended,
                        .start = RunStart{},
                        .result = RunResult{.hasExitCode = true, .returned = {{0, 0644}}}}});
  ann.await("40", "EXIT north");
  EXPECT_EQ(ann.read("out"), "mine\n");
  EXPECT_THAT(ann.output("bjobs -UF 40"), HasSubstr("its files stay in the spool"));
}

TEST_F(PeersAndFiles, AChunkThatFailsItsChecksumIsNeverWritten) {
  ann.output("bsub -q away -o printed -f 'out <' true");
  peer->greet();
  const RunResult result{.hasExitCode = true, .outputBytes = 6, .returned = {{6, 0644}}};
  peer->post(
      Report{peer->takeJob().key, {.phase = Phase::Ended, .start = RunStart{}, .result = result}});
  peer->serveOutput("hello\n", std::string(32, 'x'));
  ann.await("1", "EXIT north");
  EXPECT_EQ(ann.read("printed"), "");
  EXPECT_EQ(ann.read("out"), "mine\n");
  EXPECT_EQ(occurrences(ann.output("bjobs -UF 1"), "does not match its checksum"), 2U);
}

}  // namespace
}  // namespace ferry::test
