#include "gateway/client/connection.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <stdexcept>
#include <system_error>

#include "gateway/config/loader.h"
#include "platform/frames.h"
#include "platform/host.h"
#include "platform/spawn.h"
#include "platform/text.h"

namespace ferry {
namespace {

constexpr const char* kRelay = "ferry-relay";

// It lies beside Ferry's own programs. Others that use this library find it on the PATH.
std::string relayProgram() {
  const std::string beside = programDir() + "/" + kRelay;
  return ::access(beside.c_str(), X_OK) == 0 ? beside : kRelay;
}

// In a process group of its own, so that keys at the terminal reach only the command.
pid_t startRelay(const ServerConfig& server, const Fd& input) try {
  const std::string program = relayProgram();
  return spawn({.program = program,
                .words = {program, server.address, toHex(server.key), server.mungeSocket},
                .descriptors = {input.get(), kDevNull, kInherited},
                .isolation = Isolation::Group});
} catch (const std::system_error& error) {
  throw std::runtime_error(
      fmt::format("Cannot start {}, which reaches a gateway on another host: {}", kRelay,
                  error.code().message()));
}

}  // namespace

Connection::Connection(const std::string& stateDir) : socket_(connectUnix(stateDir, kSocketName)) {}

Connection::Connection(const ServerConfig& server) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Fd(ends[0]);
  relay_ = startRelay(server, Fd(ends[1]));
}

Connection::~Connection() {
  if (!isRemote()) return;
  // The relay ends when it sees this, even if a forked child still holds the descriptor.
  ::shutdown(socket_.get(), SHUT_RDWR);
  TEMP_FAILURE_RETRY(::waitpid(relay_, nullptr, 0));
}

void Connection::setPatience(Seconds patience) const {
  const timeval timeout{.tv_sec = patience.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    checked(::setsockopt(socket_.get(), SOL_SOCKET, option, &timeout, sizeof timeout),
            "setsockopt");
  }
}

RelayStatus Connection::send(std::string_view request) const {
  sendFrame(socket_.get(), request);
  if (!isRemote()) return {RelayStatus::Kind::Go};
  const std::optional<std::string> status = receive();
  return status ? parseRelayStatus(*status) : RelayStatus{RelayStatus::Kind::Away};
}

std::optional<std::string> Connection::receive() const {
  return receiveFrame(socket_.get(), std::numeric_limits<std::int32_t>::max());
}

}  // namespace ferry
