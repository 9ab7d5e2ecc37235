// Commands on hosts with no gateway.
#include <fmt/core.h>

#include "gateway/config/keys.h"
#include "gateway/link/guest_protocol.h"
#include "gateway/link/socket.h"
#include "platform/relay_status.h"
#include "platform/text.h"
#include "schema/logic/content.h"
#include "schema/wire/codec.h"
#include "tests/system/support/login_federation.h"

namespace ferry::test {
namespace {

using testing::StartsWith;

// A relay that sends whatever it is told to.
class MockRelay {
 public:
  MockRelay(const Cluster& gateway, const CurveKey& key) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::rcvtimeo, 60'000);
    socket_.set(zmq::sockopt::curve_serverkey, link::bytesOf(key));
    socket_.set(zmq::sockopt::curve_publickey, link::bytesOf(guest::kPublicKey));
    socket_.set(zmq::sockopt::curve_secretkey, link::bytesOf(guest::kSecretKey));
    socket_.connect(fmt::format("tcp://127.0.0.1:{}", gateway.port()));
  }

  // Empty if the gateway takes the credential.
  std::string problemWith(const std::string& credential) {
    socket_.send(zmq::buffer(credential));
    return parseRelayStatus(receive()).problem;
  }

  ReplyBody ask(const std::string& request) {
    guest::sendInPieces(request, [&](std::string_view piece) { socket_.send(zmq::buffer(piece)); });
    std::string reply;
    while (!guest::addPiece(reply, receive())) {
    }
    return decode<Reply>(reply).body;
  }

 private:
  std::string receive() {
    zmq::message_t message;
    if (!socket_.recv(message)) throw std::runtime_error("the gateway said nothing");
    return message.to_string();
  }

  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::dealer};
};

CurveKey keyOf(const Cluster& cluster) {
  return conf::parseKey(readFile(cluster.envDir() + "/ferry.pub").substr(0, 64));
}

std::string requestTo(Action action, const std::string& job) {
  return encode(Request{.body = ControlJobs{{1}, {{"", JobId{std::stoull(job)}}}, action}});
}

class Login : public LoginFederation {
 protected:
  std::string credentialOf(const User& user, const std::string& payload) const {
    writeFile(machine.dir() / "payload", payload);
    return user.line(fmt::format("munge -S {} -i {}", munge.socket(), machine.dir() / "payload"));
  }

  std::string credentialFor(const User& user, const std::string& request) const {
    return credentialOf(user, guest::toPayload({keyOf(east), contentRefOf(request)}));
  }
};

class RootLogin : public Login {
 protected:
  void SetUp() override {
    if (!machine.hasAccounts()) GTEST_SKIP() << "This test needs root and a mount namespace.";
  }

  User bob{machine, east, "bob"};
};

TEST_F(Login, SubmitsQueriesAndControls) {
  start();
  EXPECT_THAT(ann.output(atLogin("ferry check")), HasSubstr("is usable"));
  for (const std::string queue : {"normal", "away"}) {
    const Outcome waited = ann.run(atLogin("bsub -K -oo out -q " + queue + " 'id -un; exit 3'"));
    EXPECT_EQ(waited.exitCode, 3) << waited.err;
    EXPECT_THAT(waited.err, Not(HasSubstr("Warning")));
    EXPECT_THAT(ann.read("out"), HasSubstr("\n" + ann.name() + "\n"));
  }
  const std::string held = ann.submit(atLogin("bsub -H true"));
  EXPECT_EQ(ann.line(atLogin("bjobs -noheader -o 'user stat' " + held + "@east")),
            ann.name() + " PSUSP");
  ann.output(atLogin("bkill " + held));
  ann.await(held, "EXIT -");
}

TEST_F(Login, CarriesLargeRequestsAndReplies) {
  start();
  writeFile(machine.dir() / "big", "head -c 600000 /dev/zero\n#" +
                                       std::string(bounds::kScriptBytes / 2 + bounds::kMiB, 'x'));
  const std::string job = ann.submit(atLogin("bsub -K < " + machine.dir() / "big"));
  EXPECT_EQ(ann.line(atLogin("bpeek " + job + " | tr -cd '\\0' | wc -c")), "600000");
}

TEST_F(Login, AWaitOutlivesTheGatewayAndItsMunged) {
  start();
  const auto bsub = ann.spawn(atLogin("bsub -K 'until [ -e go ]; do sleep 0.05; done; exit 7'"));
  ann.awaitOutput("bjobs -noheader -o stat", "RUN\n");
  awaitThat("bsub waits", [&] { return !bsub->errors().empty(); });
  east.stop(SIGKILL);
  const auto late = ann.spawn(atLogin("bsub -H true"));
  PrivateMunge absent(machine.dir() / "absent");
  absent.stop();
  set(east, "Gateway", "MUNGE_SOCKET", absent.socket());
  east.start();
  awaitThat("munged is missed",
            [&] { return occurrences(readFile(east.logFile()), "munged does not answer") > 0; });
  set(east, "Gateway", "MUNGE_SOCKET", munge.socket());
  reconfigure(east);
  ann.output("touch go");
  EXPECT_EQ(demo::finish(*bsub).exitCode, 7);
  EXPECT_THAT(demo::finish(*late).out, StartsWith("Job <"));
  EXPECT_EQ(ann.line("bjobs -a -noheader | wc -l"), "2");
}

TEST_F(Login, ARepeatWithANewCredentialSubmitsOnce) {
  start();
  Submit submit{.token = {1}, .hold = true, .details = {.command = "true", .submitDir = "/"}};
  const std::string request = encode(Request{.body = std::move(submit)});
  for (int round = 0; round < 2; ++round) {
    MockRelay relay(east, keyOf(east));
    ASSERT_EQ(relay.problemWith(credentialFor(ann, request)), "");
    EXPECT_EQ(std::get<Submitted>(relay.ask(request)).id, JobId{1});
  }
}

TEST_F(Login, ACredentialServesOneRequestToOneGatewayOnce) {
  start();
  const std::string job = ann.submit("bsub -H true");
  const std::string stop = requestTo(Action::Stop, job);
  const std::string kill = requestTo(Action::Kill, job);
  MockRelay relay(east, keyOf(east));

  ASSERT_EQ(relay.problemWith(credentialFor(ann, stop)), "");
  EXPECT_THAT(std::get<Failure>(relay.ask(kill)).message, HasSubstr("for another request"));

  const std::string credential = credentialFor(ann, stop);
  ASSERT_EQ(relay.problemWith(credential), "");
  EXPECT_TRUE(std::holds_alternative<Controlled>(relay.ask(stop)));
  EXPECT_THAT(relay.problemWith(credential), HasSubstr("Replayed"));

  for (const std::string& payload : {guest::toPayload({keyOf(west), contentRefOf(kill)}), kill}) {
    EXPECT_THAT(relay.problemWith(credentialOf(ann, payload)), HasSubstr("not for this gateway"));
  }
  EXPECT_THAT(relay.problemWith(kill), HasSubstr("User permission denied"));
  const ContentRef huge{.bytes = bounds::kClientFrameBytes + 1};
  EXPECT_THAT(relay.problemWith(credentialOf(ann, guest::toPayload({keyOf(east), huge}))),
              HasSubstr("A request has 1 to"));
  EXPECT_EQ(ann.fields(job, "stat"), "PSUSP");
}

TEST_F(Login, SaysWhatIsWrongWithItsSetup) {
  start();
  configureLogin({"MUNGE_SOCKET = absent"});
  expectRefused(ann.run(atLogin("unset LSB_NTRIES; bsub true")), "without munged on this host");

  const PrivateMunge other(machine.dir() / "other");
  configureLogin({"MUNGE_SOCKET = " + other.socket()});
  expectRefused(ann.run(atLogin("unset LSB_NTRIES; bsub true")), "Invalid credential");

  configureLogin({"KEY = " + toHex(keyOf(west))});
  expectRefused(ann.run(atLogin("LSB_NTRIES=0 bsub true")), "check its ADDRESS and KEY");

  configureLogin({"KEY = 12"});
  EXPECT_EQ(ann.run(atLogin("ferry check")).exitCode, 1);

  configureLogin();
  EXPECT_THAT(ann.run(atLogin("ferryd")).err, HasSubstr("no Gateway section"));
  set(east, "Gateway", "MUNGE_SOCKET", "none");
  reconfigure(east);
  expectRefused(ann.run(atLogin("bsub true")), "from its own host only");
  EXPECT_EQ(ann.run("bjobs -a -u all").out, "");
}

TEST_F(Login, CommandsLoadNeitherZeroMqNorMunge) {
  const Text neither = AllOf(Not(HasSubstr("zmq")), Not(HasSubstr("munge")));
  EXPECT_THAT(ann.output("LD_TRACE_LOADED_OBJECTS=1 bkill"), AllOf(HasSubstr("libc.so"), neither));
  // It loads no library at all, unless it is built with a sanitizer.
  EXPECT_THAT(ann.output("ldd \"$(command -v bsub)\" 2>&1 || true"),
              AllOf(testing::ContainsRegex("libc.so|not a dynamic"), neither));
}

// As a compute node that shares the gateway's folder, where the socket leads nowhere.
TEST_F(Login, AJobSubmitsAndQueriesWithoutTheSocket) {
  east.append("ferry.conf", section("Server", serverLines()));
  start();
  east.output("rm east/state/ferryd.sock");
  ann.output("bsub -K 'bjobs -noheader -o stat $LSB_JOBID >seen && bsub -K -q away touch made'");
  EXPECT_EQ(ann.read("seen"), "RUN\n");
  ann.output("test -e made");
}

TEST_F(RootLogin, NobodyActsAsAnother) {
  start();
  const std::string job = ann.submit(atLogin("USER=bob LOGNAME=bob bsub -H true"));
  EXPECT_EQ(ann.fields(job, "user"), "ann");
  expectRefused(bob.run(atLogin("USER=ann LOGNAME=ann bkill " + job)), "permission denied");
  EXPECT_THAT(bob.run(atLogin("badmin reconfig")).err, HasSubstr("permission denied"));

  const std::string kill = requestTo(Action::Kill, job);
  MockRelay relay(east, keyOf(east));
  ASSERT_EQ(relay.problemWith(credentialFor(bob, kill)), "");
  EXPECT_EQ(std::get<Controlled>(relay.ask(kill)).outcomes.at(0), ControlOutcome::PermissionDenied);
  EXPECT_THAT(relay.problemWith(credentialFor(ann, kill)), HasSubstr("another user's"));
  EXPECT_EQ(ann.fields(job, "stat"), "PSUSP");
}

TEST_F(RootLogin, OnlyItsUserTypesIntoAnInteractiveJob) {
  start();
  const auto bsub = ann.spawn("exec bsub -H -I cat");
  ann.awaitOutput("bjobs -noheader -o stat", "PSUSP\n");
  const std::string typing = encode(Request{.body = SendInput{JobId{1}, {.typed = "id\n"}}});
  const auto replyTo = [&](const std::string& credential) {
    MockRelay relay(east, keyOf(east));
    EXPECT_EQ(relay.problemWith(credential), "");
    return relay.ask(typing);
  };
  EXPECT_TRUE(std::holds_alternative<InputSent>(replyTo(credentialFor(ann, typing))));
  EXPECT_EQ(std::get<Failure>(replyTo(credentialFor(bob, typing))).kind,
            FailureKind::PermissionDenied);
}

TEST_F(RootLogin, SaysWhenTheGatewayDoesNotShareTheOutputFolder) {
  ann.output("mkdir -p own/below");
  startWithMounts(east, "mount -t tmpfs none home/ann/own");
  start();
  for (const char* options : {"-o own/out", "-e own/below/%J/", "-cwd own -o out"}) {
    const Outcome outcome = ann.run(atLogin(fmt::format("bsub -H {} true", options)));
    EXPECT_THAT(outcome.out, StartsWith("Job <"));
    EXPECT_THAT(outcome.err, HasSubstr("does not share the output folder")) << options;
  }
  for (const char* options : {"-o out", "-o new/%J/", "-cwd own -o /dev/null"}) {
    EXPECT_EQ(ann.run(atLogin(fmt::format("bsub -H {} true", options))).err, "") << options;
  }
}

}  // namespace
}  // namespace ferry::test
