#include "gateway/link/links.h"

#include <gmock/gmock.h>
#include <zmq.hpp>

#include <array>

#include "gateway/link/listener.h"
#include "platform/host.h"
#include "platform/reserved_port.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "tests/support/loopback.h"

namespace ferry {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// One gateway's end of its links, with a record of all that it was told.
struct End {
  End(EventLoop& eventLoop, const std::string& cluster) : loop(eventLoop) {
    config.cluster = cluster;
    config.listen = port.address();
    std::array<char, 41> publicText{};
    std::array<char, 41> secretText{};
    zmq_curve_keypair(publicText.data(), secretText.data());
    zmq_z85_decode(config.publicKey.data(), publicText.data());
    zmq_z85_decode(config.secretKey.data(), secretText.data());
  }

  void admit(const End& peer) {
    config.peers[peer.config.cluster] = {.cluster = peer.config.cluster,
                                         .key = peer.config.publicKey};
  }

  void dial(const End& peer) {
    admit(peer);
    config.peers[peer.config.cluster].address = peer.port.address();
  }

  void start() {
    links = std::make_unique<Links>(
        loop, config,
        Links::Handlers{
            .received = [this](const std::string& peer,
                               std::string_view frame) { frames[peer].emplace_back(frame); },
            .connected = [this](const std::string& peer) { connected.push_back(peer); },
            .broken = [this](const std::string& /*peer*/,
                             const ClusterProblem& problem) { broken.push_back(problem.words); },
            .refused =
                [this](RefusedFor cause, const std::string& what) {
                  refused.push_back(what);
                  causes.push_back(cause);
                },
            .hasSession = [](const std::string&) { return false; }});
  }

  EventLoop& loop;
  ReservedPort port;
  Config config;
  std::map<std::string, std::vector<std::string>> frames;
  std::vector<std::string> connected;
  std::vector<std::string> broken;
  std::vector<std::string> refused;
  std::vector<RefusedFor> causes;
  std::unique_ptr<Links> links;
};

class LinksTest : public testing::Test {
 protected:
  void runUntil(const std::function<bool()>& holds) {
    const SteadyTime deadline = steadyNow() + 60s;
    while (!holds()) {
      if (steadyNow() > deadline) throw std::runtime_error("it never happened");
      loop.runOnce(steadyNow() + 20ms);
    }
  }

  // Sends a frame and waits for it.
  void pass(End& from, End& to, const std::string& frame) {
    const std::vector<std::string>& inbox = to.frames[from.config.cluster];
    const std::size_t before = inbox.size();
    from.links->send(to.config.cluster, frame);
    runUntil([&] { return inbox.size() > before && inbox.back() == frame; });
  }

  void eastDialsWest() {
    east.dial(west);
    west.admit(east);
    west.start();
    east.start();
    runUntil([&] { return !east.connected.empty(); });
    pass(east, west, "hello");
  }

  // Dials west with north's keys, free of the rules that Links keeps to.
  zmq::socket_t dialAsNorth() {
    west.admit(north);
    west.links->setPeers(west.config);
    zmq::socket_t socket(context, zmq::socket_type::dealer);
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::curve_serverkey, link::bytesOf(west.config.publicKey));
    socket.set(zmq::sockopt::curve_publickey, link::bytesOf(north.config.publicKey));
    socket.set(zmq::sockopt::curve_secretkey, link::bytesOf(north.config.secretKey));
    socket.set(zmq::sockopt::routing_id, "east");
    socket.connect("tcp://" + west.port.address());
    return socket;
  }

  zmq::context_t context;
  EventLoop loop;
  End east{loop, "east"};
  End west{loop, "west"};
  End north{loop, "north"};
};

TEST_F(LinksTest, OneSideDiallingCarriesFramesBothWays) {
  east.config.listen.clear();
  eastDialsWest();
  pass(west, east, "\0\xff"s);
  pass(west, east, "");
  EXPECT_THAT(east.connected, ElementsAre("west"));
  EXPECT_THAT(east.frames["west"], ElementsAre("\0\xff"s, ""));
  EXPECT_THAT(west.broken, IsEmpty());
}

TEST_F(LinksTest, ANewKeyEndsAConnectionThatHasCarriedNothingYet) {
  east.dial(west);
  west.admit(east);
  west.start();
  east.start();
  runUntil([&] { return !east.connected.empty(); });
  west.config.publicKey = north.config.publicKey;
  west.config.secretKey = north.config.secretKey;
  west.links->setPeers(west.config);
  runUntil([&] { return !west.refused.empty() && !east.broken.empty(); });
  EXPECT_THAT(west.refused, Contains(HasSubstr("wrong KEY")));
}

TEST_F(LinksTest, ABurstArrivesWholeAndInOrder) {
  eastDialsWest();
  std::vector<std::string> sent;
  for (int number = 0; number < 1000; ++number) {
    west.links->send("east", sent.emplace_back(std::to_string(number)));
  }
  runUntil([&] { return east.frames["west"].size() == sent.size(); });
  EXPECT_EQ(east.frames["west"], sent);
}

TEST_F(LinksTest, BothSidesDiallingDoNotFlap) {
  west.dial(east);
  east.dial(west);
  east.start();
  west.start();
  runUntil([&] { return !east.connected.empty() && !west.connected.empty(); });
  east.broken.clear();
  west.broken.clear();
  for (int round = 0; round < 50; ++round) {
    pass(east, west, "ping");
    pass(west, east, "pong");
  }
  for (const End* end : {&east, &west}) {
    EXPECT_EQ(end->connected.size(), 1);
    EXPECT_THAT(end->broken, IsEmpty());
  }
}

TEST_F(LinksTest, ADialThatFailsIsNoNewsWhileThePeersConnectionWorks) {
  eastDialsWest();
  pass(west, east, "hello");
  west.config.peers["east"].address = north.port.address();
  west.links->setPeers(west.config);
  north.start();
  runUntil([&] { return !north.refused.empty(); });
  pass(west, east, "still here");
  pass(east, west, "good");
  EXPECT_THAT(west.broken, IsEmpty());
}

TEST_F(LinksTest, ReconnectsWhenEitherSideRestarts) {
  eastDialsWest();
  west.links.reset();
  runUntil([&] { return !east.broken.empty(); });
  EXPECT_THAT(east.broken.front(), HasSubstr("was lost"));
  east.links->send("west", "for the old connection");
  west.start();
  runUntil([&] { return east.connected.size() == 2; });
  pass(east, west, "again");
  EXPECT_THAT(west.frames["east"], ElementsAre("hello", "again"));

  east.links.reset();
  runUntil([&] { return !west.broken.empty(); });
  east.start();
  runUntil([&] { return east.connected.size() == 3; });
  pass(east, west, "back");
  pass(west, east, "welcome");
}

TEST_F(LinksTest, DialsAHostByNameUntilItListens) {
  east.dial(west);
  east.config.peers["west"].address = "localhost:" + std::to_string(west.port.number());
  east.start();
  runUntil([&] { return !east.broken.empty(); });
  west.admit(east);
  west.start();
  runUntil([&] { return !east.connected.empty(); });
  EXPECT_THAT(east.broken, ElementsAre(HasSubstr("cannot connect to localhost:")));
}

TEST_F(LinksTest, RefusesAStrangersKeyUntilItIsListed) {
  eastDialsWest();
  north.dial(west);
  north.start();
  runUntil([&] { return !north.broken.empty() && !west.refused.empty(); });
  EXPECT_THAT(north.broken.front(), HasSubstr("refused our key"));
  EXPECT_THAT(west.refused, ElementsAre(HasSubstr(toHex(link::bytesOf(north.config.publicKey)))));
  EXPECT_THAT(west.causes, ElementsAre(RefusedFor::Key));
  EXPECT_THAT(north.connected, IsEmpty());

  west.admit(north);
  west.links->setPeers(west.config);
  runUntil([&] { return !north.connected.empty(); });
  pass(north, west, "hello");
  pass(west, east, "undisturbed");
  EXPECT_THAT(east.broken, IsEmpty());
}

TEST_F(LinksTest, BothSidesNameAWrongKeyForTheListener) {
  east.dial(west);
  east.config.peers["west"].key = north.config.publicKey;
  west.admit(east);
  west.start();
  east.start();
  runUntil([&] { return !east.broken.empty() && !west.refused.empty(); });
  EXPECT_THAT(east.broken.front(), HasSubstr("ADDRESS and KEY"));
  EXPECT_THAT(west.refused.front(), HasSubstr("wrong KEY"));
  EXPECT_EQ(west.causes.front(), RefusedFor::Key);
}

TEST_F(LinksTest, ARemovedKeyIsNotHeardOnItsOpenConnection) {
  eastDialsWest();
  west.config.peers.clear();
  west.links->setPeers(west.config);
  east.links->send("west", "unheard");
  runUntil([&] { return !west.refused.empty(); });
  EXPECT_THAT(west.frames["east"], ElementsAre("hello"));
}

TEST_F(LinksTest, CarriesAFrameAtTheBoundAndSendsNonePastIt) {
  eastDialsWest();
  const std::string largest(bounds::kPeerFrameBytes, 'x');
  east.links->send("west", largest + "x");
  pass(east, west, largest);
  pass(west, east, largest);
  EXPECT_EQ(west.frames["east"].size(), 2);
  runUntil([&] { return !east.broken.empty(); });
  EXPECT_THAT(east.broken, ElementsAre(HasSubstr("more than 4194304 bytes")));
}

TEST_F(LinksTest, APeerIsItsKeyAndAnOversizedFrameEndsOnlyItsConnection) {
  eastDialsWest();
  zmq::socket_t socket = dialAsNorth();
  socket.send(zmq::str_buffer("two"), zmq::send_flags::sndmore);
  socket.send(zmq::str_buffer("parts"));
  socket.send(zmq::str_buffer("one part"));
  runUntil([&] { return !west.frames["north"].empty(); });
  socket.send(zmq::buffer(std::string(bounds::kPeerFrameBytes + 1, 'x')));
  runUntil([&] { return !west.broken.empty(); });
  pass(east, west, "undisturbed");
  EXPECT_THAT(west.frames["north"], ElementsAre("one part"));
  EXPECT_THAT(west.frames["east"], ElementsAre("hello", "undisturbed"));
}

TEST_F(LinksTest, StrayAndSilentConnectionsHoldUpNobody) {
  eastDialsWest();
  const Fd silent = test::connectLoopback(west.port.number());
  const Fd browser = test::connectLoopback(west.port.number());
  writeAll(browser.get(), "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
  const Fd unencrypted = test::connectLoopback(west.port.number());
  std::string greeting = "\xff\0\0\0\0\0\0\0\0\x7f\3\0NULL"s;  // ZeroMQ's, without CURVE.
  greeting.resize(64);
  writeAll(unencrypted.get(), greeting);
  runUntil([&] { return !west.refused.empty(); });
  pass(east, west, "undisturbed");
  EXPECT_THAT(west.refused, Contains(HasSubstr("does not speak")));
  EXPECT_THAT(west.causes, testing::Each(RefusedFor::Other));
  EXPECT_EQ(west.frames.size(), 1);
}

TEST_F(LinksTest, NamesAnAddressThatIsTaken) {
  west.start();
  east.config.listen = west.config.listen;
  EXPECT_THAT([&] { east.start(); }, ThrowsMessage<std::runtime_error>(
                                         HasSubstr(west.config.listen + ": Address already")));
}

}  // namespace
}  // namespace ferry
