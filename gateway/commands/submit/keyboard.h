// This process's standard input, terminal and signals, as an interactive job needs them.
#pragma once

#include <termios.h>

#include <csignal>
#include <optional>

#include "platform/fd.h"
#include "schema/job.h"

namespace ferry {

// Zero if no standard stream is a terminal.
WindowSize ownWindow();

// While it lives, the signals that would end this process are reported instead. It leaves the
// terminal as it found it. Failures throw std::system_error.
class Keyboard {
 public:
  struct News {
    int signal = 0;
    std::string typed;  // At most kInputEventBytes.
    bool endsInput = false;
  };

  Keyboard();
  Keyboard(const Keyboard&) = delete;
  Keyboard& operator=(const Keyboard&) = delete;
  ~Keyboard();

  // In raw mode every key, Ctrl-C too, is input, and output is shown as it is.
  void setRaw(bool raw);

  // Returns as soon as there is any news, and with none after `patience`.
  News wait(Millis patience, bool forInput);

 private:
  sigset_t blockedBefore_{};
  Fd signals_;
  std::optional<termios> modeBefore_;  // Present in raw mode.
  bool inputEnded_ = false;
};

}  // namespace ferry
