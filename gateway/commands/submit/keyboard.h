// This process's standard input, terminal and signals, as an interactive job needs them.
#pragma once

#include <termios.h>

#include <csignal>
#include <optional>

#include "platform/fd.h"
#include "schema/job.h"

namespace ferry {

// Returns the terminal's size, or zero if no standard stream is a terminal.
WindowSize ownWindow();

// While this object lives, the signals that would end the process are reported by wait() instead.
// Its destructor restores the terminal. Failures throw std::system_error.
class Keyboard {
 public:
  struct Event {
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

  // Returns at the first signal or, if `forInput` is set, the first input. After `patience` it
  // returns an empty result.
  Event wait(Millis patience, bool forInput);

 private:
  sigset_t blockedBefore_{};
  Fd signals_;
  std::optional<termios> modeBefore_;  // Present in raw mode.
  bool inputEnded_ = false;
};

}  // namespace ferry
