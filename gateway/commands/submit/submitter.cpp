#include "gateway/commands/submit/submitter.h"

#include <fmt/core.h>

#include "gateway/client/submit_request.h"
#include "gateway/commands/submit/copy_progress.h"
#include "gateway/commands/submit/keyboard.h"
#include "gateway/commands/submit/submitted_jobs.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/syntax/suggestion.h"

namespace ferry {
namespace {

// LSF's `bsub -K` exits with this code if the job failed without an exit code of its own.
constexpr int kNeverRan = 126;

// Returns bsub's exit code, and prints the cause of a failure that the job's output cannot show.
int reportEnd(const JobView& ended) {
  if (ended.state == JobState::Done) return 0;
  const EndReason reason = ended.result ? ended.result->reason : EndReason::None;
  if (reason == EndReason::Data || reason == EndReason::InputFailed ||
      reason == EndReason::CwdNotExist) {
    printError(fmt::format("Job <{0}> failed: {1}. See bjobs -l {0}", ended.ref.id.value,
                           printable(ended.result->message)));
  }
  const int code = ended.result && ended.result->hasExitCode ? ended.result->exitCode : 0;
  return code == 0 ? kNeverRan : code;
}

JobView awaitWithProgress(Session& session, const AwaitJob& request) {
  const ProgressLine progress =
      showCopyProgress(Client::optionsFrom(session.config), request.job.id, true);
  return session.client.await(request);
}

int awaitEnd(Session& session, const JobRef& job) {
  printError("<<Waiting for dispatch ...>>");
  if (session.config.enabled("LSB_SUBK_SHOW_EXEC_HOST")) {
    const std::string host = firstHost(awaitWithProgress(session, {job, true}));
    if (!host.empty()) printError(fmt::format("<<Starting on {}>>", host));
  }
  const JobView ended = awaitWithProgress(session, {job});
  printError("<<Job is finished>>");
  return reportEnd(ended);
}

// The job exists by now, so no failure may say that it was not submitted.
int follow(Session& session, const Submitted& job, const syntax::ParsedSubmission& submission,
           const Hooks& hooks) {
  try {
    print(fmt::format("Job <{}> is submitted to {}queue <{}>.\n", job.id.value,
                      job.defaultQueue ? "default " : "", printable(job.queue)));
    hooks.runAfter(submission, job);
    if (submission.isInteractive())
      return reportEnd(followInteractive(session.config, job.id, submission.request.details));
    return submission.waits ? awaitEnd(session, {.id = job.id}) : 0;
  } catch (const std::exception& error) {
    printError(fmt::format("{}. Job <{}> was submitted all the same.", error.what(), job.id.value));
    return kFailed;
  }
}

}  // namespace

Submitted sendSubmission(Session& session, syntax::ParsedSubmission& submission,
                         const Hooks& hooks) try {
  if (submission.isInteractive()) submission.request.details.window = ownWindow();
  // The client repeats this one request until it is answered, so the hooks run once.
  Submitted job = session.client.submit(SubmitContext().requestFor(submission, hooks));
  noteSubmittedJob(session.config, job.id);
  return job;
} catch (const RequestFailed& refusal) {
  hooks.runAfter(submission, std::nullopt);
  if (std::string meant = queueMeant(session.client, refusal); !meant.empty())
    throw syntax::Mistyped(refusal.what(), std::move(meant));
  throw;
}

int submitJob(Session& session, syntax::ParsedSubmission submission) {
  Hooks hooks(session.config, submission.hooks, printError);
  hooks.runBefore(submission);
  qualifyDependency(submission.request, session.config);
  try {
    return follow(session, sendSubmission(session, submission, hooks), submission, hooks);
  } catch (const GatewayAway& error) {
    if (!error.requestSent()) throw;
    printError(fmt::format("{}. The job may have been submitted; check with bjobs.", error.what()));
    return kFailed;
  }
}

}  // namespace ferry
