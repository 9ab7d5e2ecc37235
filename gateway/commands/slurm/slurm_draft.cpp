#include "gateway/commands/slurm/slurm_draft.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "gateway/client/local_time.h"
#include "gateway/client/submit_request.h"
#include "gateway/commands/slurm/slurm_dependency.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/slurm/directives.h"
#include "platform/host.h"

namespace ferry {
namespace {

std::string ownVariable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

}  // namespace

void addOptionVariables(std::string_view prefix, syntax::GivenOptions& given) {
  for (const syntax::OptionVariable& known : syntax::slurmOptionVariables()) {
    const std::string name = fmt::format("{}{}", prefix, known.variable);
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) continue;
    const std::string word = syntax::lowerCase(value);
    if (known.isSwitch ? word == "0" || word == "no" : word.empty()) continue;
    given.add({std::string(known.option), known.isSwitch ? "" : value,
               syntax::OptionSource::Variable, name});
  }
}

void addCommandLine(const LongArguments& arguments, syntax::GivenOptions& given) {
  for (const LongOption& option : arguments.options) given.add({option.name, option.value});
}

syntax::ParsedSubmission draftSlurmJob(Session& session, const syntax::GivenOptions& given,
                                       syntax::SlurmSubmitter submitter) {
  const std::string shell = ownVariable("SHELL");
  submitter.shell = shell.starts_with('/') ? shell : "/bin/sh";
  // These commands ask no name service, so the gateway says who the user is.
  const auto hasUserPattern = [](const syntax::GivenOption& one) {
    return one.value.find("%u") != std::string::npos;
  };
  if (std::ranges::any_of(given.all(), hasUserPattern))
    submitter.user = session.client.describe<UserList>(Topic::Users).users.at(0).name;
  submitter.now = wallNow();
  submitter.calendar = nextLocalTime;
  submitter.dependency = resolveSlurmDependency(session, given, submitter.defaultName);
  syntax::ParsedSubmission submission = syntax::translateSlurmOptions(given, submitter);
  applyDefaults(submission.request, session.config);
  return submission;
}

Submitted submitSlurmJob(Session& session, syntax::ParsedSubmission& submission) try {
  Hooks hooks(session.config, submission.hooks, printError);
  hooks.runBefore(submission);
  const Submitted job = sendSubmission(session, submission, hooks);
  hooks.runAfter(submission, job);
  return job;
} catch (const GatewayAway& error) {
  if (!error.requestSent()) throw;
  throw std::runtime_error(
      fmt::format("{}. The job may have been submitted; check with squeue", error.what()));
} catch (const RequestFailed& refusal) {
  std::string_view words;
  if (refusal.failure().cause == FailureCause::NoSuchQueue)
    words = "Invalid partition name specified: ";
  if (refusal.failure().cause == FailureCause::NoHostFits)
    words = "Requested node configuration is not available: ";
  throw syntax::Error(fmt::format("Batch job submission failed: {}{}", words, refusal.what()));
}

}  // namespace ferry
