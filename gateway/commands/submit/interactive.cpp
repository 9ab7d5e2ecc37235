// What `bsub -I`, `-Ip` and `-Is` do once the job is submitted.
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "gateway/commands/submit/copy_progress.h"
#include "gateway/commands/submit/keyboard.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/reports/job_facts.h"
#include "schema/logic/interaction.h"

namespace ferry {
namespace {

// The pause between polls of the gateway doubles while nothing happens.
constexpr Millis kShortestPause(2);
constexpr Millis kLongestPause(200);

// A blocked client would not notice Ctrl-C, so the InteractiveSession does its own waiting.
Client::Options withoutRetries(Client::Options options) {
  options.retries = 0;
  return options;
}

class InteractiveSession {
 public:
  InteractiveSession(const Client::Options& options, JobId job, const JobDetails& details)
      : client_(withoutRetries(options)),
        retries_(options.retries),
        retryInterval_(options.retryInterval),
        job_{.id = job},
        details_(details),
        window_(details.window),
        progress_(showCopyProgress(options, job, false)) {}

  // Returns the job once it has ended. If a signal ends the session first, it has the job killed
  // and returns nothing; exitSignal() then says which signal.
  std::optional<JobView> run() {
    for (std::uint64_t unanswered = 0; exitSignal_ == 0;) {
      try {
        if (std::optional<JobView> ended = step()) return ended;
        failedPolls_ = unanswered = 0;
      } catch (const GatewayAway& error) {
        if (unanswered++ == retries_) throw;
        noteFailedPoll(error.what());
      } catch (const RequestFailed& failure) {
        const FailureKind kind = failure.kind();
        if (kind != FailureKind::Busy && kind != FailureKind::Unreachable) throw;
        unanswered = 0;
        noteFailedPoll(failure.what());
      }
      waitForInput();
    }
    hangUp();
    return std::nullopt;
  }

  [[nodiscard]] int exitSignal() const { return exitSignal_; }

 private:
  [[nodiscard]] bool hasTerminal() const { return details_.interaction == Interaction::Terminal; }

  std::optional<JobView> step() {
    if (signal_ != 0) {
      // Only SIGINT kills a job that has not started, so it is sent in place of the signal
      // received.
      send(Action::Signal, attempt_ ? signal_ : SIGINT);
      signal_ = 0;
    }
    if (!following_) {
      JobView job = fetchJob();
      if (!job.placement || !job.placement->execution.start ||
          job.placement->key.attempt == attempt_)
        return job.result ? std::optional(std::move(job)) : std::nullopt;
      attach(job);
    }
    feed();
    const bool outputEnded = show(output_, STDOUT_FILENO);
    const bool errorsEnded = !showsErrorsApart(details_) || show(errors_, STDERR_FILENO);
    following_ = !outputEnded || !errorsEnded;
    keyboard_.setRaw(following_ && hasTerminal() && readsKeyboard(details_) &&
                     showsOutput(details_));
    return std::nullopt;
  }

  JobView fetchJob() {
    std::vector<JobView> found = client_.jobs({.jobs = {job_}, .reach = ListScope::History});
    if (found.empty()) throw RequestFailed({FailureKind::NotFound, "No matching job found"});
    return std::move(found.back());
  }

  // This can be called more than once, since a failed pre-execution command (-E) leads to a new
  // attempt.
  void attach(const JobView& job) {
    progress_.reset();
    if (!details_.slurm) printError(fmt::format("<<Starting on {}>>", firstHost(job)));
    attempt_ = job.placement.value().key.attempt;
    output_.offset = errors_.offset = 0;
    following_ = true;
  }

  void feed() {
    if (const WindowSize window = ownWindow(); !unsent_ && hasTerminal() && window != window_)
      unsent_.emplace();
    if (!unsent_) return;
    unsent_->number = inputEventsSent_;
    if (unsent_->window == WindowSize()) unsent_->window = window_ = ownWindow();
    if (!client_.ask<InputSent>(SendInput{job_.id, *unsent_}).taken) return;
    ++inputEventsSent_;
    unsent_.reset();
    pause_ = {};
  }

  // Copies new output to `stream`. Returns true once the attempt has ended and all of this stream
  // is shown.
  bool show(Peek& position, int stream) {
    if (!showsOutput(details_)) return !isRunning(fetchJob());
    const std::optional<Peeked> peeked = peek(position);
    if (!peeked) return false;
    if (peeked->attempt != attempt_) return true;
    if (peeked->bytes.empty()) return peeked->jobEnded;
    position.offset += write(stream, peeked->bytes);
    pause_ = {};
    return false;
  }

  // Returns how many bytes were written. It polls, so that a signal interrupts it even if the
  // reader is slow.
  std::size_t write(int stream, std::string_view bytes) {
    std::size_t written = 0;
    while (written < bytes.size() && exitSignal_ == 0 && signal_ == 0) {
      if (pollfd room{stream, POLLOUT}; ::poll(&room, 1, kLongestPause.count()) <= 0) {
        noteSignal(keyboard_.wait({}, false).signal);
        continue;
      }
      const std::string_view piece = bytes.substr(written, PIPE_BUF);
      const ssize_t count = ::write(stream, piece.data(), piece.size());
      if (count < 0 && errno != EAGAIN && errno != EINTR) exitSignal_ = SIGPIPE;
      written += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    }
    return written;
  }

  // Returns nothing if the caller should ask again. An ended job's output is moved to another
  // place, and a read at that moment can miss it.
  std::optional<Peeked> peek(const Peek& position) try {
    Peeked peeked = client_.peek(position);
    missed_ = false;
    return peeked;
  } catch (const RequestFailed& failure) {
    if (failure.kind() == FailureKind::NotStarted) return Peeked{};
    const bool givenUp = failure.kind() == FailureKind::Unreachable && fetchJob().result;
    if (failure.kind() != FailureKind::Refused && !givenUp) throw;
    if (!fetchJob().result || !std::exchange(missed_, true)) return std::nullopt;
    // Exiting with 0 would make incomplete output look complete.
    if (givenUp && fetchJob().state == JobState::Done)
      throw std::runtime_error(
          "The job is done, but its cluster did not send all of its output; what is shown above is "
          "incomplete");
    return Peeked{};
  }

  [[nodiscard]] bool isRunning(const JobView& job) const {
    return !job.result && job.placement && job.placement->key.attempt == attempt_;
  }

  // The terminal leaves raw mode while the gateway is unavailable, so that Ctrl-C can end the wait.
  void noteFailedPoll(std::string_view why) {
    keyboard_.setRaw(false);
    if (failedPolls_++ == 0 && ::isatty(STDERR_FILENO) != 0)
      printError(fmt::format("{}. Retrying ...", why));
  }

  void waitForInput() {
    const bool takesInput = following_ && !unsent_ && failedPolls_ == 0 && readsKeyboard(details_);
    Keyboard::Event event = keyboard_.wait(failedPolls_ > 0 ? retryInterval_ : pause_, takesInput);
    pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
    if (!event.typed.empty() || event.endsInput)
      unsent_ = InputEvent{.typed = std::move(event.typed), .endsInput = event.endsInput};
    noteSignal(event.signal);
  }

  void noteSignal(int signal) {
    if (signal == 0 || signal == SIGWINCH) return;
    const bool isPassedOn = failedPolls_ == 0 && (signal == SIGINT || signal == SIGQUIT);
    (isPassedOn ? signal_ : exitSignal_) = signal;
  }

  void send(Action action, int signal) { client_.control({&job_, 1}, action, signal); }

  // SIGHUP is sent first, because an interactive shell ignores the SIGINT and SIGTERM that a kill
  // starts with.
  void hangUp() try {
    keyboard_.setRaw(false);
    if (following_) send(Action::Signal, SIGHUP);
    send(Action::Kill, 0);
  } catch (const std::runtime_error& error) {
    printError(
        fmt::format("{}. Job <{}> may still run; end it with bkill.", error.what(), job_.id.value));
  }

  Keyboard keyboard_;
  Client client_;
  std::optional<std::uint64_t> retries_;
  Millis retryInterval_;
  JobRef job_;
  const JobDetails& details_;
  WindowSize window_;
  std::optional<ProgressLine> progress_;  // Until the job starts.
  AttemptNumber attempt_;                 // The latest attempt that was seen to start.
  bool following_ = false;                // That attempt may still have more output.
  Peek output_{job_, Part::Output};
  Peek errors_{job_, Part::Error};
  bool missed_ = false;
  std::optional<InputEvent> unsent_;
  std::uint64_t inputEventsSent_ = 0;
  int signal_ = 0;  // A signal that has yet to be passed on to the job.
  int exitSignal_ = 0;
  std::uint64_t failedPolls_ = 0;
  Millis pause_{};
};

}  // namespace

JobView followInteractive(const ClientConfig& config, JobId job, const JobDetails& details) {
  int exitSignal = 0;
  {
    InteractiveSession interactive(Client::optionsFrom(config), job, details);
    if (!details.slurm) printError("<<Waiting for dispatch ...>>");
    if (std::optional<JobView> ended = interactive.run()) return std::move(*ended);
    exitSignal = interactive.exitSignal();
  }
  std::signal(exitSignal, SIG_DFL);
  std::raise(exitSignal);
  throw std::runtime_error("The job's output was closed");
}

}  // namespace ferry
