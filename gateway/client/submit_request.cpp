#include "gateway/client/submit_request.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <memory>

#include "gateway/syntax/dependency.h"
#include "gateway/syntax/submit/credentials.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/logic/process_limits.h"
#include "schema/logic/script_file.h"

namespace ferry {
namespace {

// Prefers $PWD to the resolved path, since other hosts are more likely to share that name.
std::string currentFolder() {
  const std::unique_ptr<char, decltype(&std::free)> folder(::get_current_dir_name(), &std::free);
  if (!folder) throwErrno("The current folder");
  return folder.get();
}

// The umask is read from /proc, since umask() reads it only by changing it, which other threads
// would notice.
std::uint32_t currentUmask() {
  constexpr std::string_view kLabel = "\nUmask:\t";
  const Fd file(::open("/proc/self/status", O_RDONLY | O_CLOEXEC));
  const std::string status = file ? readUpTo(file.get(), bounds::kKiB) : "";
  std::uint32_t mask = 0;
  if (const std::size_t at = status.find(kLabel); at != std::string::npos) {
    const std::string_view digits = std::string_view(status).substr(at + kLabel.size());
    std::from_chars(digits.begin(), digits.end(), mask, 8);
  } else {
    mask = ::umask(S_IRWXG | S_IRWXO);
    ::umask(mask);
  }
  return mask;
}

std::vector<ProcessLimit> currentLimits() {
  using enum ProcessResource;
  std::vector<ProcessLimit> limits;
  for (const ProcessResource resource :
       {CoreSize, DataSize, FileSize, StackSize, AddressSpace, OpenFiles, CpuTime, UserProcesses}) {
    rlimit limit{};
    checked(::getrlimit(systemResourceOf(resource).value(), &limit), "getrlimit");
    limits.push_back(
        {resource, limit.rlim_cur == RLIM_INFINITY ? kNoProcessLimit : limit.rlim_cur});
  }
  return limits;
}

// A credential that the user names in -env may be sent to other clusters.
std::vector<std::string> namedCredentials(std::span<const syntax::EnvironmentRule> rules,
                                          std::string_view environment) {
  using Kind = syntax::EnvironmentRule::Kind;
  std::vector<std::string> names;
  if (rules.empty()) return names;
  const syntax::VariableNames credentials = syntax::credentialsIn(environment);
  for (const syntax::EnvironmentRule& rule : rules) {
    if ((rule.kind == Kind::Copy || rule.kind == Kind::Set) && credentials.contains(rule.name))
      names.push_back(rule.name);
  }
  return names;
}

}  // namespace

void applyDefaults(Submit& request, const ClientConfig& config) {
  if (request.project.empty()) request.project = config.setting("LSB_DEFAULTPROJECT");
  request.defaultJobGroup = config.setting("LSB_DEFAULT_JOBGROUP");
  JobDetails& details = request.details;
  if (details.workDir.empty()) details.workDir = config.setting("LSB_JOB_CWD");
  const bool hasFiles = !details.output.path.empty() || !details.error.path.empty();
  if (hasFiles && config.enabled("LSB_STDOUT_DIRECT")) details.directOutput = true;
  details.mail.withoutReport = syntax::upperCase(config.setting("LSB_JOB_REPORT_MAIL")) == "N";
  if (const JobRef around = scopeOf(config).enclosingJob;
      around.id && around.origin != config.cluster) {
    const std::uint32_t index =
        wholeNumber<std::uint32_t>(config.setting("LSB_JOBINDEX")).value_or(0);
    request.avoidedIds = {around.id, JobId{around.id.value + index}};
  }
  if (!request.queues.empty()) return;
  request.queues = syntax::splitWords(config.setting("LSB_DEFAULTQUEUE"));
  request.queuesAreDefault = !request.queues.empty();
}

syntax::JobScope scopeOf(const ClientConfig& config) {
  const std::string job = config.setting("FERRY_JOB");
  return {config.cluster, job.empty() ? JobRef() : syntax::parseJobRef(job)};
}

// `sbatch` has its own language, and names received jobs itself.
void qualifyDependency(Submit& request, const ClientConfig& config) {
  std::string& text = request.details.dependency;
  if (text.empty() || request.details.slurm) return;
  text = syntax::qualifyDependency(text, scopeOf(config));
  request.dependency = syntax::parseDependency(text);
}

SubmitContext::SubmitContext()
    : host_(shortHostName()), folder_(currentFolder()), umask_(currentUmask()) {}

Submit SubmitContext::requestFor(const syntax::ParsedSubmission& submission, const Hooks& hooks) {
  Submit request = submission.request;
  const bool whole = submission.environment.empty() && !hooks.changedEnvironment();
  if (whole && !wholeEnvironment_) wholeEnvironment_ = hooks.jobEnvironment({});
  request.environment = whole ? *wholeEnvironment_ : hooks.jobEnvironment(submission.environment);
  if (!submission.scriptFile.empty()) {
    request.environment += fmt::format("{}={}", kScriptFileVariable, submission.scriptFile) + '\0';
  }
  request.details.namedVariables = namedCredentials(submission.environment, request.environment);
  if (submission.passesShellLimits) request.resources.shellLimits = currentLimits();
  request.fromHost = host_;
  request.details.submitDir = folder_;
  request.details.umask = umask_;
  return request;
}

}  // namespace ferry
