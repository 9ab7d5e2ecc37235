#include "gateway/commands/submit/keyboard.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "schema/bounds.h"

namespace ferry {
namespace {

// Touching the terminal from the background would stop this process.
bool isInBackground() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

// An ignored signal stays ignored, so that `nohup` works.
bool isIgnored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

WindowSize ownWindow() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (winsize size{}; ::ioctl(stream, TIOCGWINSZ, &size) == 0) return {size.ws_row, size.ws_col};
  }
  return {};
}

Keyboard::Keyboard() {
  sigset_t reported{};
  ::sigemptyset(&reported);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGWINCH}) {
    if (!isIgnored(signal)) ::sigaddset(&reported, signal);
  }
  signals_ = Fd(checked(::signalfd(-1, &reported, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
  ::sigprocmask(SIG_BLOCK, &reported, &blockedBefore_);
}

Keyboard::~Keyboard() {
  setRaw(false);
  ::sigprocmask(SIG_SETMASK, &blockedBefore_, nullptr);
}

void Keyboard::setRaw(bool raw) {
  if (raw == modeBefore_.has_value() || isInBackground()) return;
  if (modeBefore_) {
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &*modeBefore_);
    modeBefore_.reset();
  } else if (termios mode{}; ::tcgetattr(STDIN_FILENO, &mode) == 0) {
    modeBefore_ = mode;
    ::cfmakeraw(&mode);
    ::tcsetattr(STDIN_FILENO, TCSADRAIN, &mode);
  }
}

Keyboard::Event Keyboard::wait(Millis patience, bool forInput) {
  const bool reads = forInput && !inputEnded_ && !isInBackground();
  std::array<pollfd, 2> watched{{{signals_.get(), POLLIN}, {reads ? STDIN_FILENO : -1, POLLIN}}};
  if (::poll(watched.data(), watched.size(), static_cast<int>(patience.count())) <= 0) return {};
  if (signalfd_siginfo received{}; ::read(signals_.get(), &received, sizeof received) > 0)
    return {.signal = static_cast<int>(received.ssi_signo)};
  if (watched[1].revents == 0) return {};
  std::string typed(bounds::kInputEventBytes, '\0');
  const ssize_t count = ::read(STDIN_FILENO, typed.data(), typed.size());
  inputEnded_ = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  typed.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return {.typed = std::move(typed), .endsInput = inputEnded_};
}

}  // namespace ferry
