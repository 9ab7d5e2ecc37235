#include "gateway/client/hooks.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "gateway/client/submit_request.h"
#include "gateway/syntax/resources/resource_words.h"
#include "gateway/syntax/submit/hook_parameters.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/host.h"
#include "platform/spawn.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr int kAbortValue = 97;
constexpr int kRefusedValue = 255;  // As bsub exits.

// The files of one run of a hook, in a folder that only the user can enter.
class HookFiles {
 public:
  explicit HookFiles(std::string_view parameters) {
    std::error_code unusable;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(unusable);
    folder_ = std::filesystem::absolute(unusable ? "/tmp" : parent) / "ferry-hook-XXXXXX";
    if (::mkdtemp(folder_.data()) == nullptr) throwErrno(folder_);
    try {
      writeAll(openFile(parameterFile(), O_WRONLY | O_CREAT, 0600).get(), parameters);
    } catch (const std::system_error&) {
      remove();
      throw;
    }
  }
  HookFiles(const HookFiles&) = delete;
  HookFiles& operator=(const HookFiles&) = delete;
  ~HookFiles() { remove(); }

  [[nodiscard]] std::string parameterFile() const { return folder_ + "/parameters"; }
  [[nodiscard]] std::string modifyFile() const { return folder_ + "/modify"; }
  [[nodiscard]] std::string environmentFile() const { return folder_ + "/environment"; }

 private:
  void remove() const {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string folder_;
};

std::vector<syntax::Assignment> readChanges(const std::string& path) {
  if (!std::filesystem::exists(path)) return {};
  const std::string text = readUpTo(openFile(path, O_RDONLY).get(), bounds::kEnvironmentBytes + 1);
  syntax::checkBound("The file", text.size(), bounds::kEnvironmentBytes);
  return syntax::parseAssignments(text);
}

// Returns an error number. The hook shares the terminal and standard error, but programs parse
// bsub's standard output, and its input may be the rest of a loop's.
int startHook(pid_t& child, const std::vector<std::string>& command,
              const std::vector<std::string>& environment) try {
  child = spawn({.program = command.front(),
                 .words = command,
                 .environment = environment,
                 .descriptors = {kDevNull, kDevNull}});
  return 0;
} catch (const std::system_error& error) {
  return error.code().value();
}

// Returns the exit code. Throws syntax::Error if there is none.
int runToEnd(std::vector<std::string> command, const std::vector<std::string>& environment) {
  const std::string program = command.front();
  // If bsub's parent ignores this signal, the exit code would be lost.
  struct sigaction present{};
  ::sigaction(SIGCHLD, nullptr, &present);
  if (present.sa_handler == SIG_IGN) static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  pid_t child = 0;
  int failure = startHook(child, command, environment);
  if (failure == ENOEXEC) {
    command.insert(command.begin(), "/bin/sh");
    failure = startHook(child, command, environment);
  }
  if (failure != 0) {
    throw syntax::Error(fmt::format("{} cannot be run: {}", program,
                                    failure == ENOENT
                                        ? "its #! line names no program, or ends in CRLF"
                                        : std::generic_category().message(failure)));
  }
  int status = 0;
  checked(TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)), program);
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  throw syntax::Error(
      fmt::format("{} was ended by signal {}", program, syntax::signalName(WTERMSIG(status))));
}

}  // namespace

std::string siteSetting(const ClientConfig& config, std::string_view name) {
  const auto found = config.lsfConf.find(name);
  return found == config.lsfConf.end() ? "" : found->second;
}

Hooks::Hooks(const ClientConfig& config, std::span<const syntax::HookCall> chosen, Warn warn)
    : config_(config),
      warn_(std::move(warn)),
      folder_(siteSetting(config, "LSF_SERVERDIR")),
      calls_(1) {
  const auto add = [&](std::span<const syntax::HookCall> calls) {
    for (const syntax::HookCall& call : calls) {
      if (std::ranges::find(calls_, call) == calls_.end()) calls_.push_back(call);
    }
  };
  // The environment adds to the site's hooks, and takes none away.
  if (!folder_.empty()) {
    add(syntax::parseHookCalls(siteSetting(config, "LSB_ESUB_METHOD")));
    add(syntax::parseHookCalls(config.setting("LSB_ESUB_METHOD")));
  }
  firstChosen_ = calls_.size();
  add(chosen);
}

std::vector<std::string> Hooks::commandFor(const std::string& kind,
                                           const syntax::HookCall& call) const {
  if (folder_.empty()) return {};
  std::vector<std::string> command{
      fmt::format("{}/{}{}{}", folder_, kind, call.name.empty() ? "" : ".", call.name)};
  // A folder that cannot be searched may hold a hook, so then the attempt to run it is to fail.
  if (::access(command.front().c_str(), F_OK) != 0 && errno != EACCES) return {};
  command.insert(command.end(), call.arguments.begin(), call.arguments.end());
  return command;
}

std::vector<std::string> Hooks::environmentWith(const Variables& further) const {
  Variables changes = further;
  changes.insert(changed_.begin(), changed_.end());
  std::vector<std::string> entries = ownEnvironment();
  std::erase_if(entries, [&](const std::string& entry) {
    return changes.contains(entry.substr(0, entry.find('=')));
  });
  for (const auto& [name, value] : changes) {
    if (value != syntax::kResetValue) entries.push_back(name + "=" + value);
  }
  return entries;
}

std::string Hooks::parameterText(const syntax::ParsedSubmission& submission) const {
  syntax::Dialect dialect;
  const std::string unit = siteSetting(config_, "LSF_UNIT_FOR_LIMITS");
  dialect.limitUnit = syntax::parseUnit(unit).value_or(dialect.limitUnit);
  return syntax::formatAssignments(syntax::hookParameters(submission, dialect));
}

void Hooks::runEsub(const std::vector<std::string>& command, syntax::ParsedSubmission& submission) {
  const HookFiles files(parameterText(submission));
  const Variables variables{{"LSF_INVOKE_CMD", "bsub"},
                            {"LSB_SUB_ABORT_VALUE", std::to_string(kAbortValue)},
                            {"LSB_SUB_PARM_FILE", files.parameterFile()},
                            {"LSB_SUB_MODIFY_FILE", files.modifyFile()},
                            {"LSB_SUB_MODIFY_ENVFILE", files.environmentFile()}};
  if (runToEnd(command, environmentWith(variables)) == kAbortValue) {
    throw syntax::Error("Request aborted by esub");
  }
  try {
    for (const std::string& name :
         syntax::applyHookChanges(readChanges(files.modifyFile()), submission)) {
      warn_(fmt::format("Warning: {} cannot change {}; ignored.", command.front(), name));
    }
    for (const syntax::Assignment& change : readChanges(files.environmentFile())) {
      changed_[change.name] = change.value;
    }
  } catch (const syntax::Error& error) {
    throw syntax::Error(fmt::format("Bad change by {}: {}", command.front(), error.what()));
  }
  applyDefaults(submission.request, config_);
}

void Hooks::runBefore(syntax::ParsedSubmission& submission) {
  for (const syntax::HookCall& call : calls_) {
    const std::vector<std::string> command = commandFor("esub", call);
    if (!command.empty()) runEsub(command, submission);
  }
  std::vector<std::string> missing;
  for (const syntax::HookCall& call : std::span(calls_).subspan(firstChosen_)) {
    if (commandFor("esub", call).empty() && commandFor("epsub", call).empty())
      missing.push_back(call.name);
  }
  if (!missing.empty())
    submission.request.details.unusedOptions.push_back("-a " + syntax::join(missing, " "));
}

std::string Hooks::jobEnvironment(std::vector<syntax::EnvironmentRule> rules) const {
  if (!rules.empty()) {
    for (const auto& [name, value] : changed_)
      rules.push_back({syntax::EnvironmentRule::Kind::Copy, name});
  }
  const std::vector<std::string> entries = environmentWith({});
  return syntax::buildEnvironment(rules,
                                  std::vector<std::string_view>(entries.begin(), entries.end()));
}

void Hooks::runAfter(const syntax::ParsedSubmission& submission,
                     const std::optional<Submitted>& job) const {
  for (const syntax::HookCall& call : calls_) {
    const std::vector<std::string> command = commandFor("epsub", call);
    if (command.empty()) continue;
    try {
      const HookFiles files(parameterText(submission));
      runToEnd(command,
               environmentWith({{"LSF_INVOKE_CMD", "bsub"},
                                {"LSB_SUB_PARM_FILE", files.parameterFile()},
                                {"LSB_SUB_JOB_ID", job ? std::to_string(job->id.value) : "-1"},
                                {"LSB_SUB_JOB_QUEUE", job ? job->queue : ""},
                                {"LSB_SUB_JOB_ERR", job ? "" : std::to_string(kRefusedValue)}}));
    } catch (const std::exception& error) {
      warn_(fmt::format("Warning: {}.", error.what()));
    }
  }
}

}  // namespace ferry
