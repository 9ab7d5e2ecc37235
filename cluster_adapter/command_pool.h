// Runs a back end's commands: a few at a time, each as its user, and none for too long.
#pragma once

#include <deque>
#include <functional>
#include <list>

#include "cluster_adapter/driver_settings.h"
#include "platform/event_loop.h"
#include "schema/helper.h"

namespace ferry {

// The runner program's argument that makes it become a CommandCall.
inline constexpr std::string_view kCommandArgument = "--command";

// Has the runner's program become the call's account and then its command, with these standard
// streams. The process leads a session, and dies with the calling thread. Throws std::system_error.
pid_t startCommand(const std::string& runner, const CommandCall& call,
                   const std::array<int, 3>& streams);

struct CommandOutcome {
  std::string program;          // Its file's name.
  std::optional<int> exitCode;  // None: it timed out or was killed, so it may have had any effect.
  std::string out;
  std::string err;       // With no exit code, why.
  bool crashed = false;  // It died of a signal that the pool did not send.

  [[nodiscard]] bool succeeded() const { return exitCode == 0; }
  // What it said of its failure, on one short line.
  [[nodiscard]] std::string complaint() const;
  [[nodiscard]] std::string problem() const { return succeeded() ? "" : complaint(); }
};

class CommandPool {
 public:
  using Done = std::function<void(CommandOutcome)>;

  explicit CommandPool(EventLoop& loop) : loop_(loop) {}
  CommandPool(const CommandPool&) = delete;
  CommandPool& operator=(const CommandPool&) = delete;
  // Kills the commands that are running.
  ~CommandPool();

  void configure(const DriverSettings& settings);

  // `done` comes later, exactly once. A program without a '/' is sought on the call's own PATH, and
  // one that cannot be started exits with 127. Calls with no account never wait behind the others.
  // A command that prints one of `retrying` on its standard error is killed, and that is its `err`.
  void run(CommandCall call, std::string input, Done done, std::vector<std::string> retrying = {});

 private:
  struct Call {
    CommandCall command;
    std::string input;
    Done done;
    std::vector<std::string> retrying;
  };
  struct Running {
    explicit Running(EventLoop& loop) : deadline(loop), look(loop) {}

    Call call;
    pid_t pid = 0;
    Fd process;
    Fd out;
    Fd err;
    Timer deadline;
    Timer look;
  };
  struct Lane {
    std::deque<Call> waiting;
    std::list<Running> running;
  };

  void dispatch(Lane& lane);
  void start(Lane& lane, Running& running);
  static void watchForRetries(Running& running);
  static void giveUp(Running& running, std::string why);
  void finish(Lane& lane, Running& running);

  EventLoop& loop_;
  std::string program_;
  Millis timeout_{};
  Lane gateways_;
  Lane users_;
};

// The value of a variable in a list of `NAME=value`, or empty.
std::string valueIn(const std::vector<std::string>& environment, std::string_view name);

// The script that has a compute node run the attempt in `folder`.
std::string runnerScript(const DriverSettings& settings, const std::string& folder);

}  // namespace ferry
