#include "gateway/config/program_output.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "platform/fd.h"
#include "platform/host.h"
#include "platform/spawn.h"
#include "schema/bounds.h"

namespace ferry::conf {
namespace {

// Runs a process in a group of its own, so that the destructor can kill its children too.
class Child {
 public:
  Child(const std::vector<std::string>& arguments, const Fd& output)
      : pid_(spawn({.program = arguments.front(),
                    .words = arguments,
                    .descriptors = {kDevNull, output.get(), kInherited},
                    .isolation = Isolation::Group})) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::kill(-pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  // Returns a descriptor that becomes readable when the process ends.
  [[nodiscard]] Fd watch() const { return openProcess(pid_); }

  // Leaves the process unreaped, so that its id is still its own when the group is killed.
  [[nodiscard]] siginfo_t end() const {
    siginfo_t info{};
    checked(::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT), "waitid");
    return info;
  }

 private:
  pid_t pid_ = 0;
};

// Reads what is ready. Returns false at the end of input.
bool readSome(const Fd& pipe, std::string& output) {
  std::array<char, 16 * bounds::kKiB> buffer{};
  const ssize_t count =
      checked(TEMP_FAILURE_RETRY(::read(pipe.get(), buffer.data(), buffer.size())), "read");
  output.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

}  // namespace

std::string programOutput(std::vector<std::string> arguments, Millis timeout,
                          std::size_t maxBytes) {
  const SteadyTime deadline = steadyNow() + timeout;
  const std::string& program = arguments.front();
  Pipe ends = makePipe();
  const Fd pipe = std::move(ends.reading);
  const Child child(arguments, Fd(std::move(ends.writing)));
  const Fd ended = child.watch();

  std::string output;
  std::array<pollfd, 2> events{
      {{.fd = pipe.get(), .events = POLLIN}, {.fd = ended.get(), .events = POLLIN}}};
  // The output is complete only once the pipe has closed, and can be trusted only once the process
  // has ended.
  while (events[0].fd >= 0 || events[1].fd >= 0) {
    const Millis left = deadline - steadyNow();
    if (left <= Millis(0)) {
      throw std::runtime_error(fmt::format("{} did not finish in {} ms", program, timeout.count()));
    }
    checked(
        TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), static_cast<int>(left.count()))),
        "poll");
    if (events[0].revents != 0 && !readSome(pipe, output)) events[0].fd = -1;
    if (events[1].revents != 0) events[1].fd = -1;
    if (output.size() > maxBytes) {
      throw std::runtime_error(fmt::format("{} printed more than {} bytes", program, maxBytes));
    }
  }
  const siginfo_t end = child.end();
  if (end.si_code == CLD_EXITED && end.si_status == 0) return output;
  throw std::runtime_error(fmt::format(
      "{} {} {}", program, end.si_code == CLD_EXITED ? "exited with" : "was ended by signal",
      end.si_status));
}

}  // namespace ferry::conf
