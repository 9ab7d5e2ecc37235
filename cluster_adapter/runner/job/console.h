// The runner's side of an interactive job. Input comes from the inbox and output goes to the spool,
// so the job needs no connection and outlasts its gateway like any other.
#pragma once

#include "cluster_adapter/runner/job/output_relay.h"
#include "cluster_adapter/spool/inbox.h"
#include "platform/event_loop.h"

namespace ferry {

// Gives the job a pipe for its input, or a terminal. SIGPIPE must be blocked.
class Console {
 public:
  // Throws std::system_error.
  Console(EventLoop& loop, const AttemptFolder& folder, const JobDetails& details,
          OutputRelay& output);

  // Call this in the job's first process, after OutputRelay::attach().
  void attachOutput() const;
  // Call this in the same process, once the command is sure to start, since input that has been
  // taken cannot be sent again.
  void attachInput() const;

 private:
  // The job's end is kept open here too, so that ours never hangs up.
  struct InputChannel {
    Fd ours;
    Fd theirs;
    std::string unwritten;
  };

  [[nodiscard]] bool isTerminal() const { return details_.interaction == Interaction::Terminal; }
  void openTerminal();
  void resize(WindowSize window) const;
  void tick();
  void passInput();
  bool takeInputEvent();

  EventLoop& loop_;
  const JobDetails& details_;
  Inbox inbox_;
  InputChannel input_;
  std::uint64_t nextInputEvent_ = 0;
  bool inputEnded_ = false;
  SteadyTime nextEndOfFile_;
  Timer ticker_{loop_};
};

}  // namespace ferry
