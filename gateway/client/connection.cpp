#include "gateway/client/connection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <limits>
#include <stdexcept>
#include <system_error>

#include "gateway/config/keys.h"
#include "gateway/config/loader.h"
#include "platform/child_process.h"
#include "platform/frames.h"
#include "platform/host.h"

namespace ferry {
namespace {

constexpr const char* kRelay = "ferry-relay";

// It lies beside Ferry's own programs. Others that use this library find it on the PATH.
std::string relayProgram() {
  const std::string beside = programDir() + "/" + kRelay;
  return ::access(beside.c_str(), X_OK) == 0 ? beside : kRelay;
}

// In a process group of its own, so that keys at the terminal reach only the command.
pid_t startRelay(const ServerConfig& server, const Fd& input) {
  std::vector<std::string> words{relayProgram(), server.address, conf::toHex(server.key),
                                 server.mungeSocket};
  const std::vector<char*> arguments = nullTerminated(words);
  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  ::posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error =
      ::posix_spawnp(&pid, arguments.front(), &files, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::runtime_error(
        fmt::format("Cannot start {}, which reaches a gateway on another host: {}", kRelay,
                    std::generic_category().message(error)));
  }
  return pid;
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
