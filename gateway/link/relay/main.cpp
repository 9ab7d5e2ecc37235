// ferry-relay: carries one command's requests to a gateway on another host. It is a program of its
// own so that commands on the gateway's host load neither ZeroMQ nor MUNGE.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <span>
#include <system_error>

#include "gateway/config/keys.h"
#include "gateway/link/dialler.h"
#include "gateway/link/guest_protocol.h"
#include "gateway/link/munge.h"
#include "platform/frames.h"
#include "platform/relay_status.h"
#include "platform/version.h"
#include "schema/logic/content.h"

namespace ferry {
namespace {

// Standard input is a socket to the command. For each request the command gets a RelayStatus, and
// if that is `Go`, then the reply. The relay exits when either connection ends, and the command
// starts another.
class Relay {
 public:
  Relay(const PeerConfig& gateway, std::string mungeSocket)
      : gatewayKey_(gateway.key),
        mungeSocket_(std::move(mungeSocket)),
        dialler_(local_, gateway,
                 {.received = [this](link::Packet packet) { receive(packet.bytes); },
                  .connected = [this] { sendCredential(); },
                  .failed = [this](const ClusterProblem& problem) { lose(problem.words); }}) {}

  void run() {
    // The first request is read before dialling, so that a failure to connect can be sent as its
    // answer.
    request_ = receiveFrame(STDIN_FILENO, bounds::kClientFrameBytes);
    done_ = !request_;
    while (!done_) loop_.runOnce();
  }

 private:
  void take(std::string_view request) {
    request_ = request;
    if (dialler_.isUp()) sendCredential();
  }

  void sendCredential() {
    if (!request_) return;
    try {
      dialler_.send({.bytes = makeCredential(
                         mungeSocket_, guest::toPayload({gatewayKey_, contentRefOf(*request_)}))});
    } catch (const std::runtime_error& error) {
      finish(toFrame(
          {RelayStatus::Kind::Refused,
           fmt::format("Cannot prove who you are without munged on this host: {}", error.what())}));
    }
  }

  void receive(std::string_view frame) {
    if (done_) return;
    if (!request_) {
      if (guest::addPiece(reply_, frame)) sendFrame(STDIN_FILENO, std::exchange(reply_, {}));
      return;
    }
    if (parseRelayStatus(frame).kind != RelayStatus::Kind::Go) return finish(frame);
    // `Go` is passed on before the request is sent, so that the command always knows when its
    // request may have taken effect.
    sendFrame(STDIN_FILENO, frame);
    guest::sendInPieces(*request_,
                        [this](std::string_view piece) { dialler_.send({.bytes = piece}); });
    request_.reset();
  }

  void lose(const std::string& problem) {
    finish(
        toFrame({RelayStatus::Kind::Away, "The gateway (ferryd) is not responding: " + problem}));
  }

  void finish(std::string_view status) {
    // A command that has had `Go` expects a reply and not a status, so it only sees the connection
    // end.
    if (!std::exchange(done_, true) && request_) sendFrame(STDIN_FILENO, status);
  }

  CurveKey gatewayKey_;
  std::string mungeSocket_;
  std::optional<std::string> request_;  // Held until the gateway says `Go`.
  std::string reply_;
  bool done_ = false;
  EventLoop loop_;
  zmq::context_t context_;
  link::SocketContext local_{loop_, context_, guest::kPublicKey, guest::kSecretKey};
  link::Dialler dialler_;
  FrameChannel command_{loop_,
                        Fd(::dup(STDIN_FILENO)),
                        bounds::kClientFrameBytes,
                        {.received = [this](std::string_view request) { take(request); },
                         .closed = [this](const std::string&) { done_ = true; }}};
};

}  // namespace
}  // namespace ferry

int main(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (ferry::answersVersion(arguments)) return 0;
  if (arguments.size() != 4) {
    fmt::print(stderr, "Ferry's commands start this program to reach a gateway on another host.\n");
    return 2;
  }
  try {
    ferry::Relay({.address = arguments[1], .key = ferry::conf::parseKey(arguments[2])},
                 arguments[3])
        .run();
    return 0;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::broken_pipe)
      fmt::print(stderr, "ferry-relay: {}\n", error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "ferry-relay: {}\n", error.what());
  }
  return 1;
}
