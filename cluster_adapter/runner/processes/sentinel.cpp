#include "cluster_adapter/runner/processes/sentinel.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/job/output_relay.h"
#include "cluster_adapter/runner/processes/job_mark.h"
#include "platform/frames.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr int kOwnerSocket = kFirstHandedFd;
constexpr int kOutputPipe = kFirstHandedFd + 1;
constexpr int kErrorPipe = kFirstHandedFd + 2;

// The owner sends its name, its attempt's folder and, unless it is killed, a third message.
std::optional<std::string> nextFromOwner() { return receiveFrame(kOwnerSocket, bounds::kMiB); }

}  // namespace

Sentinel::~Sentinel() {
  try {
    if (socket_) sendFrame(socket_.get(), "done");
  } catch (const std::system_error&) {
    // The sentinel has already exited.
  }
}

void Sentinel::start(int outputPipe, int errorPipe) try {
  auto [ours, theirs] = makeSocketPair();
  socket_ = std::move(ours);
  sendFrame(socket_.get(), processName(::getpid()));
  sendFrame(socket_.get(), folder_.path());
  // A child's orphan would come back to a subreaper, so there a sibling starts it.
  int isSubreaper = 0;
  ::prctl(PR_GET_CHILD_SUBREAPER, &isSubreaper);
  const auto starter = static_cast<pid_t>(
      ::syscall(SYS_clone, (isSubreaper != 0 ? CLONE_PARENT : 0) | SIGCHLD, 0, 0, 0, 0));
  if (starter > 0 && isSubreaper == 0) TEMP_FAILURE_RETRY(::waitpid(starter, nullptr, 0));
  if (starter != 0) return;
  try {
    const Fd none = openFile("/dev/null", O_RDONLY);
    startRunnerProgram("/proc/self/exe", std::string(kSentinelArgument),
                       {theirs.get(), outputPipe < 0 ? none.get() : outputPipe,
                        errorPipe < 0 ? none.get() : errorPipe});
  } catch (const std::exception&) {
    ::_exit(1);
  }
  ::_exit(0);
} catch (const std::system_error&) {
  socket_ = Fd();
}

void serveAsSentinel() {
  sigset_t all{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_NAME, "ferry-sentinel");
  const std::string owner = nextFromOwner().value_or("");
  const AttemptFolder folder(nextFromOwner().value_or(""));
  if (folder.path().empty() || nextFromOwner()) return;
  // A process closes its descriptors a moment before it is dead.
  while (livingProcess(owner)) std::this_thread::sleep_for(Millis(1));
  endProcessesOf(owner);
  saveRestOfPipe(kOutputPipe, folder, Part::Output);
  saveRestOfPipe(kErrorPipe, folder, Part::Error);
}

}  // namespace ferry
