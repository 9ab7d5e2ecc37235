#include "gateway/client/submitting.h"

#include <utility>

#include "gateway/client/errors.h"
#include "gateway/client/local_time.h"
#include "gateway/client/submit_request.h"
#include "gateway/syntax/submit/script.h"
#include "schema/bounds.h"

namespace ferry::client {
namespace {

// A batch is one turn of the gateway's loop, for which other users wait.
constexpr std::size_t kBatchJobs = 256;
constexpr std::size_t kBatchBytes = bounds::kMiB;

syntax::ParsedSubmission draft(const Submission& given) {
  const syntax::Arguments arguments = syntax::parseArguments(syntax::kSubmitOptions, given.options);
  if (!arguments.operands.empty()) {
    throw syntax::Error(syntax::excerpt(arguments.operands.front()) + ": Not an option");
  }
  if (given.command.empty() == given.script.empty()) {
    throw syntax::Error("A submission has either a command or a script");
  }
  syntax::ParsedSubmission submission{.calendar = nextLocalTime};
  if (given.script.empty()) {
    submission.setCommand(given.command);
  } else {
    const std::string script = syntax::cleanScript(given.script);
    submission.applyDirectives(given.script);
    submission.setScript(script, syntax::summarizeScript(script));
  }
  submission.apply(arguments.options);
  if (submission.waits) throw syntax::Error("-K: Option is for bsub only; use awaitEnd()");
  if (submission.isInteractive()) throw syntax::Error("-I: Option is for bsub only");
  return submission;
}

class Batcher {
 public:
  Batcher(Client& client, const ClientConfig& config, const Settings& settings)
      : client_(client), config_(config), settings_(settings) {}

  void add(const Submission& given) {
    receipts_.push_back({.error = givenUp_});
    if (givenUp_) return;
    try {
      guarded([&] { prepare(given); });
    } catch (const Error& error) {
      receipts_.back().error = error;
    }
  }

  std::vector<Receipt> finish() {
    send();
    return std::move(receipts_);
  }

 private:
  // What is needed to complete the receipt of the job at the same index of batch_.jobs.
  struct Waiting {
    std::size_t receipt = 0;
    syntax::ParsedSubmission submission;
    Hooks hooks;
  };

  void prepare(const Submission& given) {
    syntax::ParsedSubmission submission = draft(given);
    applyDefaults(submission.request, config_);
    Hooks hooks(config_, submission.hooks, [this](const std::string& warning) {
      if (settings_.notify) settings_.notify(warning);
    });
    hooks.runBefore(submission);
    if (settings_.envDir.empty()) qualifyDependency(submission.request, config_);
    Submit request = context_.requestFor(submission, hooks);
    const std::size_t bytes = request.script.size() + request.details.dependency.size();
    if (waiting_.size() == kBatchJobs || bytes_ + bytes > kBatchBytes ||
        request.environment != batch_.environment)
      send();
    bytes_ += bytes;
    batch_.environment = std::exchange(request.environment, {});
    batch_.jobs.push_back(std::move(request));
    waiting_.push_back({receipts_.size() - 1, std::move(submission), std::move(hooks)});
  }

  // After the first job that is refused, the rest are sent one by one, so each gets its own cause.
  void send() {
    std::size_t next = waiting_.size() > 1 && !givenUp_ ? sendTogether() : 0;
    for (; next < waiting_.size(); ++next) {
      if (givenUp_) {
        receipts_[waiting_[next].receipt].error = givenUp_;
      } else {
        sendAlone(waiting_[next], std::move(batch_.jobs[next]));
      }
    }
    waiting_.clear();
    batch_.jobs.clear();
    bytes_ = 0;
  }

  // Returns how many of the waiting jobs now have their receipts.
  std::size_t sendTogether() try {
    const std::vector<Submitted> taken = guarded([&] { return client_.submitMany(batch_); });
    for (std::size_t i = 0; i < taken.size(); ++i) settle(waiting_[i], taken[i]);
    return taken.size();
  } catch (const Error& error) {
    giveUp(error);
    for (const Waiting& job : waiting_) receipts_[job.receipt].error = error;
    return waiting_.size();
  }

  void sendAlone(const Waiting& job, Submit request) try {
    request.environment = batch_.environment;
    guarded([&] {
      try {
        settle(job, client_.submit(std::move(request)));
      } catch (const RequestFailed& refusal) {
        if (refusal.kind() == FailureKind::PendingLimit) giveUp(refusal);
        settle(job, std::nullopt);
        throw;
      }
    });
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Away || error.kind() == Error::Kind::InDoubt) giveUp(error);
    receipts_[job.receipt].error = error;
  }

  void settle(const Waiting& job, const std::optional<Submitted>& taken) {
    if (taken) receipts_[job.receipt].id = std::to_string(taken->id.value);
    try {
      job.hooks.runAfter(job.submission, taken);
    } catch (const std::exception&) {
      // The caller's `notify` has thrown. The receipts of stored jobs must still reach the caller.
    }
  }

  void giveUp(const std::exception& cause) { givenUp_.emplace(Error::Kind::Away, cause.what()); }

  Client& client_;
  const ClientConfig& config_;
  const Settings& settings_;
  SubmitContext context_;
  std::vector<Receipt> receipts_;
  SubmitMany batch_;
  std::vector<Waiting> waiting_;
  std::size_t bytes_ = 0;
  std::optional<Error> givenUp_;  // For the jobs that are not tried.
};

}  // namespace

std::vector<Receipt> submitInBatches(Client& client, const ClientConfig& config,
                                     const Settings& settings,
                                     std::span<const Submission> submissions) {
  Batcher batcher(client, config, settings);
  for (const Submission& submission : submissions) batcher.add(submission);
  return batcher.finish();
}

}  // namespace ferry::client
