#include "gateway/api/submission.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <system_error>

#include "gateway/api/job_fields.h"
#include "gateway/api/own_gateway.h"
#include "gateway/api/parameters.h"
#include "gateway/client/job_survey.h"
#include "gateway/client/submit_request.h"
#include "gateway/documents/json.h"
#include "gateway/syntax/words.h"
#include "platform/spawn.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry::api {
namespace {

// While it lives, this process is in the job's folder and has the job's variables too.
class SubmitterState {
 public:
  explicit SubmitterState(const JobDraft& draft) : own_(environ) {
    std::map<std::string, std::string> variables = draft.variables;
    const std::string folder = draft.folder.empty() ? likelyHome() : draft.folder;
    variables["PWD"] = folder;
    for (const std::string& entry : ownEnvironment()) {
      std::string_view value = entry;
      const std::string name(syntax::takeUntil(value, '='));
      variables.try_emplace(name, value);
    }
    for (const auto& [name, value] : variables)
      entries_.push_back(fmt::format("{}={}", name, value));
    pointers_ = nullTerminated(entries_);
    if (::chdir(folder.c_str()) != 0) {
      throw Refusal(Status::Unprocessable,
                    fmt::format("cwd: {} on the gateway's host: {}", syntax::excerpt(folder),
                                std::generic_category().message(errno)));
    }
    environ = pointers_.data();
  }
  SubmitterState(const SubmitterState&) = delete;
  SubmitterState& operator=(const SubmitterState&) = delete;
  ~SubmitterState() {
    environ = own_;
    ::tzset();
    std::ignore = ::chdir("/");
  }

 private:
  char** own_;
  std::vector<std::string> entries_;
  std::vector<char*> pointers_;
};

// What `bsub` would have printed on its standard error, where the hooks write too.
class Messages {
 public:
  Messages() : file_(checked(::memfd_create("messages", MFD_CLOEXEC), "memfd_create")) {
    checked(::dup2(file_.get(), STDERR_FILENO), "dup2");
  }

  static void add(const std::string& line) { writeAll(STDERR_FILENO, line + '\n'); }

  [[nodiscard]] std::vector<std::string> lines() const {
    const std::string text = readAt(file_, 0, bounds::kTextBytes);
    std::vector<std::string> lines;
    for (std::string_view rest = text; !rest.empty();)
      lines.push_back(printable(syntax::trim(syntax::takeUntil(rest, '\n'))));
    std::erase(lines, "");
    return lines;
  }

 private:
  Fd file_;
};

ApiReply submittedReply(const Submitted& job, const std::vector<std::string>& messages) {
  return {.status = static_cast<std::uint16_t>(job.repeated ? Status::Ok : Status::Created),
          .body = dumped({{"id", std::to_string(job.id.value)},
                          {"queue", printable(job.queue)},
                          {"messages", messages}})};
}

Submitted submitBetweenHooks(OwnGateway& gateway, JobDraft draft, const FindSubmission& key) {
  const SubmitterState state(draft);
  syntax::ParsedSubmission& submission = draft.submission;
  applyDefaults(submission.request, gateway.config());
  Hooks hooks(gateway.config(), submission.hooks, Messages::add);
  hooks.runBefore(submission);
  Submit request = SubmitContext().requestFor(submission, hooks);
  request.token = key.token;
  request.fingerprint = key.fingerprint;
  request.portable = draft.portable;
  try {
    const Submitted job = gateway.client().submit(std::move(request));
    if (!job.repeated) hooks.runAfter(submission, job);
    return job;
  } catch (const RequestFailed&) {
    hooks.runAfter(submission, std::nullopt);
    throw;
  }
}

}  // namespace

ApiReply submitJob(const ApiCall& call) {
  JobDraft draft = draftJob(call.body);
  OwnGateway gateway;
  const bool hasKey = !call.idempotencyKey.empty();
  const FindSubmission key{requestTokenOf(call, "submit"), hasKey ? draft.fingerprint : 0};
  // A repeat gets its answer even if a hook would now refuse it, or its folder has gone.
  if (hasKey) {
    const ReplyBody earlier = gateway.ask(key);
    if (const auto* job = std::get_if<Submitted>(&earlier)) return submittedReply(*job, {});
    if (const auto& failure = std::get<Failure>(earlier); failure.kind != FailureKind::NotFound)
      throw Refusal(failure, Status::Unprocessable);
  }
  const Messages messages;
  try {
    const Submitted job = submitBetweenHooks(gateway, std::move(draft), key);
    return submittedReply(job, messages.lines());
  } catch (const RequestFailed& refusal) {
    Failure failure = refusal.failure();
    // The route exists, whatever the job names that does not.
    if (failure.kind == FailureKind::NotFound) failure.kind = FailureKind::Refused;
    throw Refusal(failure, Status::Unprocessable);
  } catch (const GatewayAway& absence) {
    throw Refusal(Status::Unavailable, absence.what());
  } catch (const syntax::Error& error) {
    std::vector<std::string> words = messages.lines();
    words.insert(words.begin(), error.what());
    throw Refusal(Status::Unprocessable, syntax::join(words, ": "));
  }
}

}  // namespace ferry::api
