#include "cluster_adapter/runner/console.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/interaction.h"

namespace ferry {
namespace {

// Nothing announces a new file on NFS.
constexpr Millis kTick(20);
// A terminal has no lasting end of input: each reader must be told, and a change of mode drops it.
constexpr Millis kEndOfFileRepeat(500);
constexpr char kEndOfFileKey = '\x04';
constexpr std::size_t kReadBytes = 16 * bounds::kKiB;

Fd openOutput(const AttemptFolder& folder, Part part) {
  return openFile(outputPath(folder.path(), part), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK,
                  S_IRUSR | S_IWUSR);
}

void dropWritten(std::string& bytes, const Fd& file) {
  const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
  bytes.erase(0, static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
}

}  // namespace

Console::Console(EventLoop& loop, const AttemptFolder& folder, const JobDetails& details)
    : loop_(loop), folder_(folder), details_(details), inbox_(folder) {
  if (isTerminal()) {
    openTerminal();
  } else {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
    theirs_ = Fd(ends[0]);
    ours_ = Fd(ends[1]);
  }
  checked(::fcntl(ours_.get(), F_SETFL, O_NONBLOCK), "fcntl");
  ticker_.start({}, [this] { tick(); });
}

void Console::openTerminal() {
  int master = -1;
  int slave = -1;
  checked(::openpty(&master, &slave, nullptr, nullptr, nullptr), "there is no terminal to be had");
  ours_ = Fd(master);
  theirs_ = Fd(slave);
  for (const int end : {master, slave}) checked(::fcntl(end, F_SETFD, FD_CLOEXEC), "fcntl");
  resize(details_.window);
}

void Console::resize(WindowSize window) const {
  const winsize size{.ws_row = window.rows, .ws_col = window.columns};
  if (isTerminal() && window != WindowSize()) ::ioctl(ours_.get(), TIOCSWINSZ, &size);
}

void Console::attachOutput() const {
  if (!isTerminal()) return;
  checked(::setsid(), "setsid");
  checked(::ioctl(theirs_.get(), TIOCSCTTY, 0), "the terminal");
  if (!showsOutput(details_)) return;
  checked(::dup2(theirs_.get(), STDOUT_FILENO), "dup2");
  if (details_.error.path.empty()) checked(::dup2(theirs_.get(), STDERR_FILENO), "dup2");
}

void Console::attachInput() const {
  if (readsKeyboard(details_)) checked(::dup2(theirs_.get(), STDIN_FILENO), "dup2");
  inbox_.open();
}

void Console::drain() try {
  while (passOutput()) {
  }
} catch (const std::system_error&) {
  // The result matters more than the last of the output.
}

void Console::tick() try {
  ticker_.start(kTick, [this] { tick(); });
  exchange();
  // Closing a file makes NFS send what the job has written to it.
  if (showsOutput(details_) && !isTerminal()) openOutput(folder_, Part::Output);
  if (showsErrorsApart(details_)) openOutput(folder_, Part::Error);
} catch (const std::system_error&) {
  // Trouble with the spool must not end the job.
}

void Console::exchange() try {
  if (!ours_) return;
  loop_.unwatch(ours_.get());
  passInput();
  passOutput();
  std::uint32_t events = unread_.empty() ? 0U : EPOLLOUT;
  if (isTerminal() && unsaved_.empty()) events |= EPOLLIN;
  if (events != 0) loop_.watch(ours_.get(), events, [this] { exchange(); });
} catch (const std::system_error&) {
  // The next tick tries again.
}

void Console::passInput() {
  while (!unread_.empty() || takeGesture()) {
    dropWritten(unread_, ours_);
    if (!unread_.empty()) return;
  }
  if (!inputEnded_) return;
  if (!isTerminal()) {
    ours_ = Fd();
  } else if (steadyNow() >= nextEndOfFile_) {
    nextEndOfFile_ = steadyNow() + kEndOfFileRepeat;
    unread_ = kEndOfFileKey;
  }
}

bool Console::takeGesture() {
  std::optional<Gesture> gesture = inbox_.take(nextGesture_);
  if (!gesture) return false;
  ++nextGesture_;
  resize(gesture->window);
  unread_ = std::move(gesture->typed);
  inputEnded_ = inputEnded_ || gesture->endsInput;
  return true;
}

// True if there may be more.
bool Console::passOutput() {
  if (!isTerminal()) return false;
  if (unsaved_.empty()) {
    std::array<char, kReadBytes> buffer{};
    const ssize_t count = ::read(ours_.get(), buffer.data(), buffer.size());
    if (count <= 0) return false;
    // With -o all that arrives here is the echo of what was typed.
    if (!showsOutput(details_)) return true;
    unsaved_.assign(buffer.data(), static_cast<std::size_t>(count));
  }
  dropWritten(unsaved_, openOutput(folder_, Part::Output));
  return unsaved_.empty();
}

}  // namespace ferry
