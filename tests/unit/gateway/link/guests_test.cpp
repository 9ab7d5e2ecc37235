#include <gmock/gmock.h>
#include <sys/socket.h>

#include <array>

#include "gateway/link/guest_protocol.h"
#include "gateway/link/links.h"
#include "gateway/link/socket.h"
#include "platform/files/folder_mark.h"
#include "platform/host.h"
#include "platform/reserved_port.h"
#include "tests/support/loopback.h"

namespace ferry {
namespace {

using testing::ElementsAre;

class GuestsTest : public testing::Test {
 protected:
  GuestsTest() {
    links.guests()->welcome({.received =
                                 [this](ConnectionId guest, std::string_view frame) {
                                   last = guest;
                                   sizes.push_back(frame.size());
                                 },
                             .left = [this](ConnectionId /*guest*/) { ++left; }});
    socket.set(zmq::sockopt::linger, 0);
    socket.set(zmq::sockopt::reconnect_ivl, -1);
    socket.set(zmq::sockopt::curve_serverkey, link::bytesOf(config.publicKey));
    socket.set(zmq::sockopt::curve_publickey, link::bytesOf(guest::kPublicKey));
    socket.set(zmq::sockopt::curve_secretkey, link::bytesOf(guest::kSecretKey));
  }

  void runUntil(const std::function<bool()>& holds) {
    const SteadyTime deadline = steadyNow() + Seconds(60);
    while (!holds()) {
      if (steadyNow() > deadline) throw std::runtime_error("it never happened");
      loop.runOnce(steadyNow() + Millis(20));
    }
  }

  void visit() {
    socket.connect("tcp://" + port.address());
    socket.send(zmq::str_buffer("hello"));
    runUntil([&] { return !sizes.empty(); });
  }

  EventLoop loop;
  ReservedPort port;
  // Any pair will do for the gateway.
  Config config{
      .listen = port.address(), .publicKey = guest::kPublicKey, .secretKey = guest::kSecretKey};
  Links links{loop, config, {.refused = [](auto&&...) {}}};
  zmq::context_t context;
  zmq::socket_t socket{context, zmq::socket_type::dealer};
  std::vector<std::size_t> sizes;
  ConnectionId last;
  int left = 0;
};

TEST_F(GuestsTest, AStrangerMaySendLittle) {
  visit();
  socket.send(zmq::buffer(std::string(10'000, 'x')));
  runUntil([&] { return left == 1; });
  EXPECT_THAT(sizes, ElementsAre(5));
}

TEST_F(GuestsTest, AnAllowanceAlsoBoundsAMessageOfManyParts) {
  visit();
  links.guests()->allow(last, 100'000);
  socket.send(zmq::buffer(std::string(90'000, 'x')));
  runUntil([&] { return sizes.size() == 2; });
  for (int part = 0; part < 500; ++part) {
    socket.send(zmq::buffer(std::string(100, 'x')), zmq::send_flags::sndmore);
  }
  socket.send(zmq::str_buffer("end"));
  runUntil([&] { return left == 1; });
  EXPECT_THAT(sizes, ElementsAre(5, 90'000));
}

TEST_F(GuestsTest, SilentStrangersMakeWay) {
  std::vector<Fd> silent;
  while (silent.size() < 260) silent.push_back(test::connectLoopback(port.number()));
  visit();
  // The first has had ZeroMQ's greeting, and then the end.
  std::array<char, 128> bytes{};
  while (::recv(silent.front().get(), bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
  EXPECT_EQ(::recv(silent.front().get(), bytes.data(), bytes.size(), MSG_DONTWAIT), 0);
}

TEST(GuestProtocol, PiecesMakeUpTheMessage) {
  for (const std::size_t size : {std::size_t{0}, bounds::kChunkBytes, bounds::kChunkBytes + 1}) {
    const std::string message(size, '+');
    std::string gathered;
    std::vector<std::string> whole;
    guest::sendInPieces(message, [&](std::string_view piece) {
      if (guest::addPiece(gathered, piece)) whole.push_back(gathered);
    });
    EXPECT_TRUE(whole == std::vector{message}) << size;
  }
}

TEST(FolderMark, OnlyACertainDifferenceCounts) {
  EXPECT_TRUE(mayBeSameFolder("7", "7"));            // Two clients of a network file system.
  EXPECT_TRUE(mayBeSameFolder("7", "7 8 gateway"));  // A client and its server.
  EXPECT_TRUE(mayBeSameFolder("opaque", "9"));
  EXPECT_FALSE(mayBeSameFolder("7", "9 8 gateway"));  // A mount, and a bare mount point.
  EXPECT_FALSE(mayBeSameFolder("7 8 login", "7 8 gateway"));
  EXPECT_FALSE(mayBeSameFolder("opaque", ""));
}

}  // namespace
}  // namespace ferry
