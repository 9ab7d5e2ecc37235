// What a gateway refuses, while it goes on serving everyone else.
#include <poll.h>

#include "gateway/config/loader.h"
#include "platform/frames.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"
#include "tests/system/support/mock_peer.h"

namespace ferry::test {
namespace {

using namespace std::string_literals;

class BadInput : public Federation {
 protected:
  // East and west both accept north's key, and north's gateway is not running.
  void startForAMockOfNorth() {
    west.trust(addNorth());
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = allclusters"}));
    west.start();
    east.start();
    east.awaitLink(west);
  }

  static void awaitLogged(const Cluster& cluster, const std::string& words) {
    awaitThat(cluster.name() + " logs: " + words,
              [&] { return occurrences(readFile(cluster.logFile()), words) > 0; });
  }

  // The first attempt of east's first job, read from its folder's name at west.
  [[nodiscard]] AttemptKey firstAttemptAtWest() const {
    const std::string epoch = west.output("find west/spool -name 'east.*.1.0.1' | cut -d . -f 2");
    return {
        .origin = "east", .epoch = {std::stoull(epoch, nullptr, 16)}, .id = {1}, .attempt = {1}};
  }

  [[nodiscard]] Forward forwardOf(const AttemptKey& key, const std::string& command) const {
    const JobClass jobClass{
        .user = ann.name(), .queue = "normal", .project = "default", .tasks = 1};
    return {
        .key = key,
        .spec = {.jobClass = std::make_shared<JobClass>(jobClass)},
        .details = JobDetails{.command = command, .submitDir = machine.home("ann"), .umask = 022},
        .queue = "normal"};
  }

  [[nodiscard]] Fd connectToEast() const {
    return connectUnix(east.envDir() + "/state", kSocketName);
  }
};

// The gateway's words for refusing a client, or nothing if it just hung up.
std::string refusalOn(const Fd& socket) {
  const std::optional<std::string> reply = receiveFrame(socket.get(), bounds::kClientFrameBytes);
  return reply ? std::get<Failure>(decode<Reply>(*reply).body).message : "";
}

TEST_F(BadInput, AStrangersKeyIsRefusedAndBothSidesSaySo) {
  Cluster& stranger = addNorth();
  stranger.trust(west);
  stranger.write("lsb.queues",
                 queueSection("normal", {"HOSTS = none", "SNDJOBS_TO = normal@west"}));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = allclusters"}));
  for (Cluster* cluster : {&west, &stranger, &east}) cluster->start();
  const GatedJob job = ann.at(stranger).submitGated();
  awaitLogged(west, "no Peer section");
  ann.at(stranger).awaitOutput("ferry status", HasSubstr("refused our key"));
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_EQ(job.runs(), "");
}

TEST_F(BadInput, APeerCannotEndOrReadAJobThatWasSentToAnother) {
  startForAMockOfNorth();
  const GatedJob job = ann.startGated("west", "-q away -o out");
  const AttemptKey key = firstAttemptAtWest();
  MockPeer peer(*north, east);
  peer.greet();
  peer.deliver(Report{key, {.phase = Phase::Ended, .result = RunResult{.hasExitCode = true}}});
  peer.deliver(Report{key, {.phase = Phase::Returned}});
  const Chunk chunk = peer.read(key, Part::Environment);
  EXPECT_EQ(chunk.bytes, "");
  EXPECT_NE(chunk.problem, "");

  EXPECT_EQ(ann.fields(job.id, "stat forward_cluster"), "RUN west");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(BadInput, APeerCannotControlReadOrSendJobsInAnothersName) {
  startForAMockOfNorth();
  const GatedJob job = ann.startGated("west", "-q away -o out");
  AttemptKey key = firstAttemptAtWest();
  MockPeer peer(*north, west);
  peer.greet();
  peer.deliver(ferry::Control{key, Intent::Kill, EndReason::Owner, SIGKILL});
  peer.deliver(Release{key});
  const Chunk chunk = peer.read(key, Part::Output);
  EXPECT_EQ(chunk.bytes, "");
  EXPECT_NE(chunk.problem, "");

  key.id = {2};
  peer.deliver(forwardOf(key, "echo as east >> ran"));
  key.origin = "north";
  peer.deliver(forwardOf(key, "echo as north >> ran"));
  ann.at(west).awaitOutput("bjobs -a -noheader -o 'jobid stat'", "1@east RUN\n2@north DONE\n");
  EXPECT_EQ(ann.read("ran"), "as north\n");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_THAT(ann.read("out"), HasSubstr("begins\nends\n"));
}

TEST_F(BadInput, APeersMalformedAndOversizedFramesHoldUpNobody) {
  startForAMockOfNorth();
  const GatedJob job = ann.startGated("west", "-q away");
  MockPeer peer(*north, east);
  const std::string hello = encode(Frame{.body = Hello{.cluster = "north"}});
  for (const std::string& bytes :
       {""s, "words"s, std::string(64, '\xff'), hello + hello, hello.substr(0, hello.size() - 8)}) {
    peer.sendBytes(bytes);
  }
  peer.sendBytes(encode(Frame{.version = 99, .body = Hello{.cluster = "north"}}));
  awaitLogged(east, "version 99");
  peer.greet();
  peer.sendBytes(std::string(bounds::kPeerFrameBytes + 1, 'x'));
  awaitLogged(east, "link to north is down");

  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_THAT(readFile(east.logFile()), Not(HasSubstr("link to west is down")));
}

TEST_F(BadInput, AClientsMalformedOrOversizedRequestIsRefused) {
  start();
  const Fd garbled = connectToEast();
  sendFrame(garbled.get(), "not a request");
  EXPECT_NE(refusalOn(garbled), "");

  const Fd newer = connectToEast();
  sendFrame(newer.get(), encode(Request{.version = 99, .body = ListJobs{}}));
  EXPECT_THAT(refusalOn(newer), HasSubstr("version"));

  const Fd oversized = connectToEast();
  writeAll(oversized.get(), "\xff\xff\xff\x7f");
  pollfd hangUp{.fd = oversized.get(), .events = POLLRDHUP};
  EXPECT_EQ(::poll(&hangUp, 1, 60'000), 1);
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(BadInput, StalledClientsHoldUpNobody) {
  start();
  ann.output("for n in $(seq 100); do bsub -H -J $(printf j%04000d $n) true; done");
  const std::string listing =
      encode(Request{.body = ListJobs{.filter = {.users = {"all"}}, .withDetails = true}});
  std::vector<Fd> stalled;
  for (int round = 0; round < 20; ++round) {
    stalled.push_back(connectToEast());
    writeAll(stalled.emplace_back(connectToEast()).get(), "\0\0\1\0half"s);
    sendFrame(stalled.emplace_back(connectToEast()).get(), listing);
  }
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(BadInput, AWrongSubmissionNamesItsCauseAndMakesNoJob) {
  start();
  expectRefused(ann.run("bsub -q nowhere true"), "nowhere: No such queue");
  expectRefused(ann.run("bsub -n many true"), "many");
  expectRefused(ann.run("bsub -W soon true"), "soon");
  expectRefused(ann.run("head -c 16777217 /dev/zero | tr '\\0' x | bsub"), "16");
  EXPECT_EQ(ann.submit("bsub true"), "1");
}

TEST_F(BadInput, AGatewayDoesNotStartOnAWrongFileAndNamesItsLine) {
  east.write("lsb.resources", section("Limit", {"PER_USER = all", "FWD_JOBS = few"}));
  const Outcome outcome = east.run("ferryd");
  EXPECT_NE(outcome.exitCode, 0);
  EXPECT_THAT(outcome.err, HasSubstr("lsb.resources:3"));
}

TEST_F(BadInput, WithNoConfigurationACommandFailsAtOnceAndSaysWhatToDo) {
  expectRefused(ann.run("unset LSB_NTRIES; FERRY_ENVDIR=nowhere bjobs"), "ferry init");
}

}  // namespace
}  // namespace ferry::test
