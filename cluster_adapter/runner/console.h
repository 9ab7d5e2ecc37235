// The runner's side of an interactive job. Input comes from the inbox and output goes to the spool,
// so the job needs no connection and outlasts its gateway like any other.
#pragma once

#include "cluster_adapter/runner/inbox.h"
#include "platform/event_loop.h"

namespace ferry {

// Gives the job a pipe to read, or a terminal. SIGPIPE must be blocked.
class Console {
 public:
  // Throws std::system_error.
  Console(EventLoop& loop, const AttemptFolder& folder, const JobDetails& details);

  // In the job's first process, after its streams have been sent to their files.
  void attachOutput() const;
  // In the same, once it is sure to become the command: input that was taken cannot be sent again.
  void attachInput() const;

  // Saves what the terminal still holds, once the job has ended.
  void drain();

 private:
  [[nodiscard]] bool isTerminal() const { return details_.interaction == Interaction::Terminal; }
  void openTerminal();
  void resize(WindowSize window) const;
  void tick();
  void exchange();
  void passInput();
  bool takeGesture();
  bool passOutput();

  EventLoop& loop_;
  const AttemptFolder& folder_;
  const JobDetails& details_;
  Inbox inbox_;
  Fd ours_;
  Fd theirs_;  // Kept open, so that ours never hangs up.
  std::uint64_t nextGesture_ = 0;
  std::string unread_;
  std::string unsaved_;
  bool inputEnded_ = false;
  SteadyTime nextEndOfFile_;
  Timer ticker_{loop_};
};

}  // namespace ferry
