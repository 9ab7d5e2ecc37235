#include "cluster_adapter/runner/srun/task_watcher.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "cluster_adapter/process.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "platform/fd.h"
#include "platform/host.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// Passes one stream on in whole lines, so that those of several tasks do not mix.
class LabelledStream {
 public:
  LabelledStream(int stream, std::string label) : stream_(stream), label_(std::move(label)) {
    if (!label_.empty()) pipe_ = makePipe();
  }

  void attachToChild() const {
    if (pipe_.writing) checked(::dup2(pipe_.writing.get(), stream_), "dup2");
  }
  void leaveToChild() { pipe_.writing = Fd(); }
  // Negative once the stream has ended, or if it has no label.
  [[nodiscard]] int descriptor() const { return pipe_.reading.get(); }

  void relay() {
    std::string bytes(kLongestLine, '\0');
    const ssize_t count = ::read(descriptor(), bytes.data(), bytes.size());
    if (count <= 0) return finish();
    line_.append(bytes, 0, static_cast<std::size_t>(count));
    std::string_view rest = line_;
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      writeAll(stream_, fmt::format("{}{}", label_, rest.substr(0, end + 1)));
      rest.remove_prefix(end + 1);
    }
    line_ = std::string(rest);
    if (line_.size() >= kLongestLine) endLine();
  }

  void finish() {
    endLine();
    pipe_.reading = Fd();
  }

 private:
  static constexpr std::size_t kLongestLine = 64 * bounds::kKiB;

  void endLine() {
    if (!line_.empty()) writeAll(stream_, fmt::format("{}{}\n", label_, std::exchange(line_, {})));
  }

  int stream_;
  std::string label_;
  Pipe pipe_;
  std::string line_;
};

// Returns whether a stream had anything to read within that time.
bool relayFor(std::array<LabelledStream, 2>& streams, const Fd& child, Millis time) {
  std::array<pollfd, 3> awaited{{{streams[0].descriptor(), POLLIN},
                                 {streams[1].descriptor(), POLLIN},
                                 {child.get(), POLLIN}}};
  ::poll(awaited.data(), awaited.size(), static_cast<int>(time.count()));
  if (awaited[0].revents != 0) streams[0].relay();
  if (awaited[1].revents != 0) streams[1].relay();
  return awaited[0].revents != 0 || awaited[1].revents != 0;
}

}  // namespace

int watchTask(JobCommand command, const TaskWatch& watch) {
  constexpr Millis kLookGap(250);
  constexpr Seconds kTimeToEnd(30);  // Slurm's default KillWait.
  std::array streams{LabelledStream(STDOUT_FILENO, watch.label),
                     LabelledStream(STDERR_FILENO, watch.label)};
  // Signals are sent to each of the job's processes, so the task gets them without this one's help.
  sigset_t all{};
  sigset_t before{};
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &before);
  const pid_t child = checked(::fork(), "fork");
  if (child == 0) {
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    for (const LabelledStream& stream : streams) stream.attachToChild();
    execute(std::move(command));
  }
  for (LabelledStream& stream : streams) stream.leaveToChild();

  const Fd process = openProcess(child);
  SteadyTime due = watch.timeLimit > Seconds(0) ? steadyNow() + watch.timeLimit : SteadyTime::max();
  SteadyTime nextLook;
  int signal = SIGTERM;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    relayFor(streams, process, kLookGap);
    if (steadyNow() < nextLook) continue;
    nextLook = steadyNow() + kLookGap;
    const bool anotherFailed =
        signal == SIGTERM && !watch.failureFile.empty() && readNote(watch.failureFile);
    if (!anotherFailed && steadyNow() < due) continue;
    ProcessTree::signalMembers(std::exchange(signal, SIGKILL));
    due = steadyNow() + kTimeToEnd;
  }
  if (exitCodeOf(status) != 0 && !watch.failureFile.empty()) makeNote(watch.failureFile, "failed");
  // A process that the task left behind may keep a stream open, or write for ever.
  const SteadyTime end = steadyNow() + kLeftoverGrace;
  while (relayFor(streams, Fd(), Millis(0)) && steadyNow() < end) continue;
  for (LabelledStream& stream : streams) stream.finish();
  return exitCodeOf(status);
}

}  // namespace ferry
