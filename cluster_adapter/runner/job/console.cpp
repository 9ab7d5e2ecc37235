#include "cluster_adapter/runner/job/console.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "platform/host.h"
#include "schema/logic/interaction.h"

namespace ferry {
namespace {

// The inbox is polled, since inotify does not see files that another host writes over NFS.
constexpr Millis kTick(20);
// On a terminal, an end of file reaches only one reader and is lost when the mode changes, so it is
// sent repeatedly.
constexpr Millis kEndOfFileRepeat(500);
constexpr char kEndOfFileKey = '\x04';

void dropWritten(std::string& bytes, const Fd& file) {
  const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
  bytes.erase(0, static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
}

Fd copyOf(int fd) { return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "fcntl")); }

Fd nonBlocking(Fd fd) {
  checked(::fcntl(fd.get(), F_SETFL, O_NONBLOCK), "fcntl");
  return fd;
}

}  // namespace

Console::Console(EventLoop& loop, const AttemptFolder& folder, const JobDetails& details,
                 OutputRelay& output)
    : loop_(loop), details_(details), inbox_(folder) {
  if (isTerminal()) {
    openTerminal();
    // With -o all that a terminal shows is the echo of what was typed.
    output.add(copyOf(input_.ours.get()), showsOutput(details) ? Part::Output : Part::Unset);
  } else {
    auto [reading, writing] = makePipe();
    input_ = {nonBlocking(std::move(writing)), std::move(reading)};
  }
  ticker_.start({}, [this] { tick(); });
}

void Console::openTerminal() {
  int master = -1;
  int slave = -1;
  checked(::openpty(&master, &slave, nullptr, nullptr, nullptr), "there is no terminal to be had");
  const std::array<Fd, 2> inheritable{Fd(master), Fd(slave)};
  input_ = {nonBlocking(copyOf(master)), copyOf(slave)};
  resize(details_.window);
}

void Console::resize(WindowSize window) const {
  const winsize size{.ws_row = window.rows, .ws_col = window.columns};
  if (isTerminal() && window != WindowSize()) ::ioctl(input_.ours.get(), TIOCSWINSZ, &size);
}

void Console::attachOutput() const {
  if (!isTerminal()) return;
  checked(::setsid(), "setsid");
  checked(::ioctl(input_.theirs.get(), TIOCSCTTY, 0), "the terminal");
  if (!showsOutput(details_)) return;
  checked(::dup2(input_.theirs.get(), STDOUT_FILENO), "dup2");
  if (details_.error.path.empty()) checked(::dup2(input_.theirs.get(), STDERR_FILENO), "dup2");
}

void Console::attachInput() const {
  if (readsKeyboard(details_)) checked(::dup2(input_.theirs.get(), STDIN_FILENO), "dup2");
  inbox_.open();
}

void Console::tick() {
  ticker_.start(kTick, [this] { tick(); });
  passInput();
}

void Console::passInput() try {
  if (!input_.ours) return;
  loop_.unwatch(input_.ours.get());
  while (!input_.unwritten.empty() || takeInputEvent()) {
    dropWritten(input_.unwritten, input_.ours);
    if (!input_.unwritten.empty())
      return loop_.watch(input_.ours.get(), EPOLLOUT, [this] { passInput(); });
  }
  if (!inputEnded_) return;
  if (!isTerminal()) {
    input_.ours = Fd();
  } else if (steadyNow() >= nextEndOfFile_) {
    nextEndOfFile_ = steadyNow() + kEndOfFileRepeat;
    input_.unwritten = kEndOfFileKey;
  }
} catch (const std::system_error&) {
  // Trouble with the spool must not end the job. The next tick tries again.
}

bool Console::takeInputEvent() {
  std::optional<InputEvent> inputEvent = inbox_.take(nextInputEvent_);
  if (!inputEvent) return false;
  ++nextInputEvent_;
  resize(inputEvent->window);
  input_.unwritten = std::move(inputEvent->typed);
  inputEnded_ = inputEnded_ || inputEvent->endsInput;
  return true;
}

}  // namespace ferry
