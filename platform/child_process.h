// Runs another program and keeps what it prints. Failures throw std::system_error.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/spawn.h"

namespace ferry {

// The child has a session of its own and default signals. If it still runs when this object or this
// process ends, its process group is killed.
class ChildProcess {
 public:
  struct Launch {
    std::vector<std::string> words;        // The first is the program's path.
    std::vector<std::string> environment;  // This is the whole environment, as `NAME=value`.
    std::string folder;
    std::string errorFile;  // Standard error is appended to this file, if one is named.
  };

  explicit ChildProcess(Launch launch);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Sends the signal to the child's whole process group.
  void signal(int number) const;

  // Returns the exit code, or 128 plus the signal that ended the child. Returns nullopt if it is
  // still running after `timeoutMillis`.
  std::optional<int> wait(int timeoutMillis);

  // These return what the child has printed so far.
  [[nodiscard]] std::string output() const;
  [[nodiscard]] std::string errors() const;

 private:
  Fd output_;
  Fd errors_;
  std::uint64_t errorsFrom_ = 0;
  pid_t pid_ = 0;
  KillOnExitGuard killOnExit_;
  Fd ended_;
  std::optional<int> exitCode_;
};

// Quotes a word for /bin/sh, if it needs that.
std::string shellWord(std::string_view word);

}  // namespace ferry
