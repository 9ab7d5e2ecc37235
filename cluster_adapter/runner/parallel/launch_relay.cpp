#include "cluster_adapter/runner/parallel/launch_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/text.h"
#include "platform/frames.h"
#include "platform/spawn.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

constexpr const char* kRelaySocket = "launch-relay";
using StandardStreams = std::array<int, 3>;

// One byte, with room for the standard streams beside it.
struct StreamsMessage {
  StreamsMessage() = default;
  StreamsMessage(const StreamsMessage&) = delete;
  StreamsMessage& operator=(const StreamsMessage&) = delete;
  ~StreamsMessage() = default;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(StandardStreams))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

void sendStandardStreams(const Fd& socket) {
  constexpr StandardStreams kStreams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  StreamsMessage message;
  cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  *rights = {CMSG_LEN(sizeof kStreams), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), kStreams.data(), sizeof kStreams);
  checked(::sendmsg(socket.get(), &message.header, MSG_NOSIGNAL), "sendmsg");
}

void adoptStandardStreams(const Fd& socket) {
  StreamsMessage message;
  checked(::recvmsg(socket.get(), &message.header, MSG_CMSG_CLOEXEC), "recvmsg");
  const cmsghdr* rights = CMSG_FIRSTHDR(&message.header);
  if (rights == nullptr || rights->cmsg_len != CMSG_LEN(sizeof(StandardStreams)))
    throw std::runtime_error("the request has no streams");
  StandardStreams streams{};
  std::memcpy(streams.data(), CMSG_DATA(rights), sizeof streams);
  for (std::size_t stream = 0; stream < streams.size(); ++stream)
    checked(::dup2(Fd(streams.at(stream)).get(), static_cast<int>(stream)), "dup2");
}

[[noreturn]] void serveLaunch(const Fd& socket, const std::function<int(JobCommand)>& launch) try {
  ::prctl(PR_SET_NAME, "blaunch");
  adoptStandardStreams(socket);
  auto command =
      decode<JobCommand>(receiveFrame(socket.get(), bounds::kClientFrameBytes).value_or(""));
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  // The requester says no more, so the socket stirs only when it dies. Its tasks are then to end.
  ::fcntl(socket.get(), F_SETOWN, ::getpid());
  ::fcntl(socket.get(), F_SETSIG, SIGTERM);
  ::fcntl(socket.get(), F_SETFL, O_ASYNC);
  sendFrame(socket.get(), std::to_string(launch(std::move(command))));
  ::_exit(0);
} catch (const std::exception&) {
  ::_exit(1);
}

}  // namespace

void startLaunchRelay(const AttemptFolder& folder, int callersOwn,
                      const std::function<int(JobCommand)>& launch) {
  const Fd listener = listenUnix(folder.path(), kRelaySocket);
  // PR_SET_PDEATHSIG would fire as soon as the runtime's first thread ends.
  const Fd caller = openProcess(::getpid());
  if (checked(::fork(), "fork") > 0) return;
  ::close(callersOwn);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  ProcessTree::becomeBoundary();
  for (std::array<pollfd, 2> waited{{{listener.get(), POLLIN}, {caller.get(), POLLIN}}};;) {
    ::poll(waited.data(), waited.size(), -1);
    if (waited.back().revents != 0) ::_exit(0);
    const Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (socket && ::fork() == 0) serveLaunch(socket, launch);
  }
}

int launchThroughRelay(const AttemptFolder& folder, const JobCommand& command) {
  const Fd socket = connectUnix(folder.path(), kRelaySocket);
  sendStandardStreams(socket);
  sendFrame(socket.get(), encode(command));
  const std::optional<std::string> exitCode = receiveFrame(socket.get(), bounds::kNameBytes);
  if (!exitCode) throw std::runtime_error("the process that starts its tasks has ended");
  return leadingNumber<int>(*exitCode);
}

}  // namespace ferry
