#include "platform/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>

#include "platform/shell_quoted.h"

namespace ferry {
namespace {

Fd memoryFile() {
  Fd file(checked(::memfd_create("output", MFD_CLOEXEC), "memfd_create"));
  checked(::fcntl(file.get(), F_SETFL, O_APPEND), "fcntl");
  return file;
}

}  // namespace

ChildProcess::ChildProcess(Launch launch)
    : output_(memoryFile()),
      errors_(launch.errorFile.empty()
                  ? memoryFile()
                  : openFile(launch.errorFile, O_RDWR | O_CREAT | O_APPEND, 0644)),
      errorsFrom_(sizeOf(errors_)),
      pid_(spawn({.program = launch.words.front(),
                  .words = launch.words,
                  .environment = std::move(launch.environment),
                  .descriptors = {kDevNull, output_.get(), errors_.get()},
                  .folder = std::move(launch.folder),
                  .isolation = Isolation::Session})),
      killOnExit_(pid_),
      ended_(openProcess(pid_)) {}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
  if (!exitCode_) ::waitpid(pid_, nullptr, 0);
}

void ChildProcess::signal(int number) const {
  if (!exitCode_) ::kill(-pid_, number);
}

std::optional<int> ChildProcess::wait(int timeoutMillis) {
  pollfd end{.fd = ended_.get(), .events = POLLIN};
  if (!exitCode_ && ::poll(&end, 1, timeoutMillis) > 0) {
    int status = 0;
    checked(::waitpid(pid_, &status, 0), "waitpid");
    exitCode_ = exitCodeOf(status);
    killOnExit_.disarm();
  }
  return exitCode_;
}

std::string ChildProcess::output() const { return readAt(output_, 0, sizeOf(output_)); }

std::string ChildProcess::errors() const { return readAt(errors_, errorsFrom_, sizeOf(errors_)); }

std::string shellWord(std::string_view word) {
  const auto plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '/' || byte == '.' || byte == '-' || byte == '_';
  };
  return !word.empty() && std::ranges::all_of(word, plain) ? std::string(word) : shellQuoted(word);
}

}  // namespace ferry
